"""Searching and asking."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from ngm_core import Answer, NgmError, SearchResult
from ngm_core.questions.request import Query, QuestionText, SearchOptions

from ..replies import Calling, event, event_stream, reply

MAX_BATCH = 256
router = APIRouter()


class Search(Query):
    collection: str | None = Field(None, description="May be left out where the caller has one.")


class Ask(Search):
    stream: bool = Field(False, description="As server-sent events: passages, text (many), then answer or error.")


class Batch(SearchOptions):
    queries: list[QuestionText] = Field(min_length=1, max_length=MAX_BATCH)
    collection: str | None = None


class Results(BaseModel):
    results: list[SearchResult]


@router.post("/search", response_model=SearchResult)
async def search(body: Search, caller: Calling) -> Response:
    """The passages that best cover a question."""
    return reply(await caller.search(body.collection, body))


@router.post("/search/batch", response_model=Results)
async def search_batch(body: Batch, caller: Calling) -> Response:
    """One result for each question, in order."""
    options = body.model_dump(include=set(SearchOptions.model_fields))
    return reply(
        {"results": await caller.search_many(body.collection, [Query(query=q, **options) for q in body.queries])}
    )


@router.post("/ask", response_model=Answer, responses={200: {"content": {"text/event-stream": {}}}})
async def ask(body: Ask, caller: Calling, http: Request) -> Response:
    """An answer with citations."""
    if body.stream:
        return event_stream(http.scope, await caller.stream(body.collection, body), _event)
    return reply(await caller.ask(body.collection, body))


def _event(piece: SearchResult | str | NgmError) -> bytes:
    if isinstance(piece, NgmError):
        return event({"detail": str(piece)}, "error")
    return event(piece, "text" if isinstance(piece, str) else "answer" if isinstance(piece, Answer) else "passages")
