"""A question with its options, checked the same way for the library, the command line and HTTP."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

from pydantic import AfterValidator, Field, ValidationError

from ngm_core.config import StrictModel
from ngm_core.errors import InputError, explain
from ngm_core.records import Where

MAX_QUESTION_CHARACTERS = 32_000
MAX_K = 200
MAX_TURNS = 200


def _not_blank(query: str) -> str:
    if not query.strip():
        raise ValueError("the question is empty; give some text to search for")
    return query


QuestionText = Annotated[str, Field(min_length=0, max_length=MAX_QUESTION_CHARACTERS), AfterValidator(_not_blank)]


class Turn(StrictModel):
    role: Literal["user", "assistant"]
    content: str = Field(max_length=MAX_QUESTION_CHARACTERS)


class ExtraOptions(TypedDict, total=False):
    coverage: bool  # also give the passages' Sinkhorn distance from the question's demand
    history: Sequence[Mapping[str, str]]  # earlier turns, each with `role` and `content`, for a follow-up question


class SearchOptions(StrictModel):
    k: int = Field(5, ge=1, le=MAX_K)
    where: Where | None = None
    preset: str = "default"
    coverage: bool = False


class Query(SearchOptions):
    """All that a caller may set."""

    query: QuestionText
    history: list[Turn] = Field([], max_length=MAX_TURNS)


class Request(Query):
    scope: Where | None = None  # a filter that the server adds for the caller's key


def make_request(query: str, k: int = 5, where: Where | None = None, preset: str = "default", **more: Any) -> Request:
    try:
        return Request(query=query, k=k, where=where, preset=preset, **more)
    except ValidationError as error:
        raise InputError(f"Bad {explain(error.errors())}.") from None
