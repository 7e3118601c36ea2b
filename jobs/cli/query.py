"""Commands that answer questions."""

import sys
from typing import Annotated

import typer

from . import render
from .options import Config, IndexDir, Json, K, Where, open_index, parse_where
from .output import show

Question = Annotated[str, typer.Argument(metavar="QUESTION")]
Preset = Annotated[str, typer.Option(metavar="NAME", help="A built-in preset, or one from the settings.")]
Collections = Annotated[list[str], typer.Option("--index", metavar="DIR", help="Repeat it for several collections.")]
Coverage = Annotated[bool, typer.Option("--coverage", help="Also give the Sinkhorn distance from the demand.")]


def search(
    question: Question,
    path: IndexDir,
    k: K = 5,
    where: Where = None,
    preset: Preset = "default",
    coverage: Coverage = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Find the passages that cover a question.

    Example: ngm search "Who signed the lease?" --index my.ngm --where year=2020
    """
    result = open_index(path, config).search(question, k, parse_where(where), preset, coverage=coverage)
    show(result, as_json, render.search_result)


def ask(
    question: Question,
    path: IndexDir,
    k: K = 5,
    where: Where = None,
    preset: Preset = "default",
    coverage: Coverage = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Answer a question, with citations.

    Example: ngm ask "Who signed the lease?" --index my.ngm
    """
    answer = open_index(path, config).ask(question, k, parse_where(where), preset, coverage=coverage)
    show(answer, as_json, render.answer)


def serve(
    paths: Collections,
    host: Annotated[str, typer.Option(help="Any host but loopback needs NGM_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    config: Config = None,
) -> None:
    """Serve the web page, the HTTP API and MCP on Ray Serve, until Ctrl-C.

    Example: ngm serve --index my.ngm --index wiki.ngm --port 8080
    """
    from ngm_core import load_settings

    from ..serving import run_server

    run_server(
        paths, load_settings(config), host, port, lambda: print(f"Serving on http://{host}:{port}", file=sys.stderr)
    )


def mcp(paths: Collections, config: Config = None) -> None:
    """Serve the MCP tools over standard input and output.

    Example: ngm mcp --index my.ngm
    """
    from ngm_core import Index, load_settings
    from serve_app.access import Caller, Collection, Service, collection_paths
    from serve_app.mcp_tools import make_mcp

    settings = load_settings(config)
    served = {name: Collection.in_process(Index.open(path, settings)) for name, path in collection_paths(paths).items()}
    caller = Caller(Service.of(served, settings))
    make_mcp(lambda _: caller).run("stdio")
