"""The HTTP endpoints, over one pipeline for each collection."""

from fastapi import FastAPI, HTTPException, Response
from fastapi import Request as HttpRequest
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic_core import to_json

from ngm_core import Answer, NgmError, SearchResult
from ngm_core.errors import InputError, ModelError, explain
from ngm_core.pipeline import Pipeline
from ngm_core.request import Request

from .guard import Guard


class Query(Request):
    collection: str | None = None  # may be left out where the server has one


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
        return pipelines[name], Request(**query.model_dump(exclude={"collection"}))

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/v1/search", response_model=SearchResult)
    async def search(query: Query) -> Response:
        pipeline, request = pipeline_for(query)
        return Response(to_json(await pipeline.search(request)), media_type="application/json")

    @app.post("/v1/ask", response_model=Answer)
    async def ask(query: Query) -> Response:
        pipeline, request = pipeline_for(query)
        return Response(to_json(await pipeline.ask(request)), media_type="application/json")

    @app.exception_handler(NgmError)
    async def refuse(_: HttpRequest, error: NgmError) -> JSONResponse:
        error = getattr(error, "cause", error)  # Ray wraps what another deployment raised, traceback and all
        status = 422 if isinstance(error, InputError) else 502 if isinstance(error, ModelError) else 503
        return JSONResponse({"detail": str(error)}, status)

    @app.exception_handler(RequestValidationError)
    async def reject(_: HttpRequest, error: RequestValidationError) -> JSONResponse:
        detail = f"Bad {explain(error.errors())}. Send a JSON object as application/json."
        return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)

    return app
