"""A question with its options, checked the same way for the library, the command line and HTTP."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError

from .config import Section
from .errors import InputError, explain

MAX_QUESTION_CHARACTERS = 32_000
MAX_K = 200


def _not_blank(query: str) -> str:
    if not query.strip():
        raise ValueError("the question is empty; give some text to search for")
    return query


class Request(Section):
    query: Annotated[str, Field(max_length=MAX_QUESTION_CHARACTERS), AfterValidator(_not_blank)]
    k: int = Field(5, ge=1, le=MAX_K)
    where: dict[str, Any] | None = None
    preset: str = "default"
    coverage: bool = False


def make_request(**fields: Any) -> Request:
    try:
        return Request(**fields)
    except ValidationError as error:
        raise InputError(f"Bad {explain(error.errors())}.") from None
