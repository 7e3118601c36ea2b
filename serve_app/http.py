"""The HTTP application: every route, behind the guard."""

from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from ngm_core import NgmError
from ngm_core.errors import ConflictError, ForbiddenError, explain

from .access import Service
from .guard import Guard
from .logs import RequestLog
from .mcp_tools import make_mcp_app
from .replies import PROBLEMS, Calling, refusal, reply, reported
from .routes import chat, documents, questions

_PAGE = Path(__file__).with_name("static")
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"}


def make_app(service: Service) -> FastAPI:
    mcp = make_mcp_app()
    # The stock documentation pages load their scripts from a CDN.
    app = FastAPI(title="ngm", docs_url=None, redoc_url=None, lifespan=mcp.router.lifespan_context)
    app.add_middleware(Guard, service=service)
    app.add_middleware(RequestLog)  # outside the guard, so that its refusals are logged too
    api = APIRouter(prefix="/v1", responses=PROBLEMS, dependencies=[Depends(HTTPBearer(auto_error=False))])
    for routes in (questions, documents, chat):
        api.include_router(routes.router)
    app.include_router(api)
    app.router.routes.append(Route("/mcp", mcp))
    app.mount("/static", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", headers=_PAGE_HEADERS)

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics", include_in_schema=False)
    async def metrics(caller: Calling) -> Response:
        if caller.rights.where or caller.rights.collections:
            raise ForbiddenError("Metrics cover the whole server. Use a key with no filter or collections.")
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.exception_handler(NgmError)
    async def refuse(request: Request, error: NgmError) -> Response:
        return refusal(request.scope["path"], reported(request.scope, error), str(error))

    @app.exception_handler(ConflictError)
    async def refuse_files(request: Request, error: ConflictError) -> Response:
        return reply({"detail": str(error), "files": error.files}, 409)

    @app.exception_handler(HTTPException)
    async def pass_on(request: Request, error: HTTPException) -> Response:
        path, headers = request.scope["path"], error.headers
        if error.status_code == 405 and (methods := app.openapi()["paths"].get(path)):
            headers = {"Allow": ", ".join(methods).upper()}  # Starlette names only those of the path's first route
        return refusal(path, error.status_code, error.detail, headers)

    @app.exception_handler(RequestValidationError)
    async def reject(request: Request, error: RequestValidationError) -> Response:
        hint = " Send a JSON object as application/json." if isinstance(error.body, bytes | str) else ""
        return refusal(request.scope["path"], 422, f"Bad {explain(error.errors())}.{hint}")

    return app
