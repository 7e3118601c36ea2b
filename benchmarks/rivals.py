"""The two servers that ngm's is compared with: `rivals.py empty PORT` and `rivals.py plain PORT CORPUS`."""

import signal
import sys
import threading
from pathlib import Path

import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel


class Question(BaseModel):
    query: str


def with_health_check() -> FastAPI:
    app = FastAPI()
    app.get("/healthz")(lambda: {})
    return app


def plain(port: int, corpus: str) -> None:
    """Plain RAG behind FastAPI. Random vectors cost a search what real ones do."""
    import uvicorn
    from plain_rag import PlainRag

    count = len(Path(corpus).read_bytes().splitlines())
    rag, app = (
        PlainRag(Path(corpus), np.random.default_rng(0).normal(size=(count, 384)).astype("f")),
        with_health_check(),
    )

    @app.post("/v1/search")
    def search(body: Question) -> list[str]:
        return rag.search(body.query)

    uvicorn.run(app, port=port, log_level="error")


def empty(port: int) -> None:
    """An ingress that calls two deployments which do nothing."""
    from ngm_jobs.runtime import ray_session

    with ray_session():
        from ray import serve

        class Echo:
            async def __call__(self, value: str) -> str:
                return value

        class Ingress:
            def __init__(self, first: object, second: object) -> None:
                self.first, self.second = first, second

            def __serve_build_asgi_app__(self) -> FastAPI:
                app = with_health_check()

                @app.post("/v1/search")
                async def search(body: Question) -> str:
                    return await self.second.remote(await self.first.remote(body.query))

                return app

        light = {"ray_actor_options": {"num_cpus": 0.1}, "max_ongoing_requests": 100}
        quiet = {"log_level": "ERROR", "enable_access_log": False}
        serve.start(http_options={"host": "127.0.0.1", "port": port}, logging_config=quiet)
        parts = [serve.deployment(Echo, name=name, **light).bind() for name in ("first", "second")]
        serve.run(
            serve.deployment(serve.ingress()(Ingress), name="ingress", **light).bind(*parts), logging_config=quiet
        )
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        threading.Event().wait()


if __name__ == "__main__":
    {"plain": plain, "empty": empty}[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:])
