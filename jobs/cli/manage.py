"""Commands that change or describe an index."""

from pathlib import Path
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
    triples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own graph: JSONL of id and triples.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Change nothing; estimate LLM calls and tokens.")] = False,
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
    target = Index.create(path, load_settings(config, graph={"triples": triples} if triples else {}), exist_ok=True)
    try:
        with progress_bars() as progress, engine_for(engine, files) as chosen:
            report = target.add(sources, engine=chosen, progress=progress, dry_run=dry_run)
    except UnreadFilesError as error:
        show(error.report, as_json, render.report)
        raise
    show(report, as_json, render.report)


def train(
    path: IndexDir,
    workers: Annotated[int | None, typer.Option(min=1, help="By default, one for each GPU or else each CPU.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Train GINE on the index's own graph, with Ray Train. It needs no labels, and resumes if it was stopped.

    Example: ngm train --index my.ngm --workers 2
    """
    from ..runtime import ray_session

    target = open_index(path, config)
    with progress_bars() as progress, ray_session():
        from .. import training

        report = training.train(target, workers, progress)
    show(report, as_json, render.training)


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
