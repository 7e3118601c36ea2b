"""The HTTP endpoints, over one pipeline for each collection."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from fastapi import FastAPI, HTTPException, Response
from fastapi import Request as HttpRequest
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic_core import to_json

from ngm_core import Answer, NgmError, SearchResult
from ngm_core.errors import InputError, ModelError, explain
from ngm_core.pipeline import Pipeline
from ngm_core.request import Request

from .guard import Guard


class Query(Request):
    collection: str | None = None  # may be left out where the server has one


class AskQuery(Query):
    stream: bool = False  # as server-sent events: passages, text (many), then answer or error


def make_app(pipelines: dict[str, Pipeline], key: str | None) -> FastAPI:
    # The stock documentation pages load their scripts from a CDN.
    app = FastAPI(title="ngm", docs_url=None, redoc_url=None)
    app.add_middleware(Guard, key=key)

    def pipeline_for(query: Query) -> tuple[Pipeline, Request]:
        if query.collection is None and len(pipelines) > 1:
            raise InputError(f"Name a collection: {', '.join(pipelines)}.")
        name = next(iter(pipelines)) if query.collection is None else query.collection
        if name not in pipelines:
            raise HTTPException(404, f"There is no collection {name!r}. Choose from {', '.join(pipelines)}.")
        return pipelines[name], Request(**query.model_dump(include=set(Request.model_fields)))

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/v1/search", response_model=SearchResult)
    async def search(query: Query) -> Response:
        pipeline, request = pipeline_for(query)
        return Response(to_json(await pipeline.search(request)), media_type="application/json")

    @app.post("/v1/ask", response_model=Answer)
    async def ask(query: AskQuery) -> Response:
        pipeline, request = pipeline_for(query)
        if query.stream:
            pieces = pipeline.stream(request)
            # Once a stream has begun its status is 200, so whatever can be refused is awaited first.
            first = [await anext(pieces), await anext(pieces)]
            return StreamingResponse(_events(first, pieces), media_type="text/event-stream")
        return Response(to_json(await pipeline.ask(request)), media_type="application/json")

    @app.exception_handler(NgmError)
    async def refuse(_: HttpRequest, error: NgmError) -> JSONResponse:
        status = 422 if isinstance(error, InputError) else 502 if isinstance(error, ModelError) else 503
        return JSONResponse(_detail(error), status)

    @app.exception_handler(RequestValidationError)
    async def reject(_: HttpRequest, error: RequestValidationError) -> JSONResponse:
        detail = f"Bad {explain(error.errors())}. Send a JSON object as application/json."
        return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)

    return app


def _detail(error: NgmError) -> dict[str, str]:
    return {"detail": str(getattr(error, "cause", error))}  # Ray wraps another deployment's error, traceback and all


async def _events(first: list[SearchResult | str], rest: AsyncGenerator[SearchResult | str]) -> AsyncIterator[bytes]:
    def event(name: str, value: object) -> bytes:
        return b"event: %b\ndata: %b\n\n" % (name.encode(), to_json(value))

    def named(piece: SearchResult | str) -> bytes:
        return event("text" if isinstance(piece, str) else "answer" if isinstance(piece, Answer) else "passages", piece)

    async with aclosing(rest):
        yield b"".join(map(named, first))
        try:
            async for piece in rest:
                yield named(piece)
        except NgmError as error:
            yield event("error", _detail(error))
