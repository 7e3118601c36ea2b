"""Commands that change or describe an index."""

from typing import Annotated, Literal

import typer

from . import render
from .options import Config, IndexDir, Json, open_index
from .output import progress_bars, show


def index(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Files and folders.")],
    path: IndexDir,
    engine: Annotated[
        Literal["auto", "local", "ray"], typer.Option(help="auto is Ray on a cluster or for a large input.")
    ] = "auto",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Add or update documents. Creates the index if there is none.

    Example: ngm index notes/ wiki.jsonl --index my.ngm
    """
    from ngm_core import Index, UnreadFilesError, load_settings
    from ngm_core.documents.sources import list_files

    from ..engines import engine_for

    files = list_files(sources)
    target = Index.create(path, load_settings(config), exist_ok=True)
    try:
        with progress_bars() as progress, engine_for(engine, files) as chosen:
            report = target.add(sources, engine=chosen, progress=progress)
    except UnreadFilesError as error:
        show(error.report, as_json, render.report)
        raise
    show(report, as_json, render.report)


def delete(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Document ids. A file's id is its full path.")],
    path: IndexDir,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Remove documents, and all that came from them."""
    show(open_index(path, config).delete(ids), as_json, render.report)


def info(path: IndexDir, config: Config = None, as_json: Json = False) -> None:
    """Show an index's counts, models and versions."""
    show(open_index(path, config).info(), as_json, render.fields)
