"""Commands that change or describe an index."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from . import render
from .options import Address, Config, Engine, IndexDir, Json, open_index
from .output import progress_bars, show

if TYPE_CHECKING:
    from ngm_core.indexing.intake import Source

Column = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="For files of records. It is remembered for these sources; '' resets it."),
]
_BYTES_PER_CHUNK = 700


def index(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Files, folders, globs or s3:// paths.")],
    path: IndexDir,
    prune: Annotated[bool, typer.Option("--prune", help="Also remove what is gone from these sources.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let records replace those of the same ids from other files.")
    ] = False,
    engine: Engine = "auto",
    address: Address = None,
    text_column: Column = None,
    title_column: Column = None,
    id_column: Column = None,
    vector_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Vectors that the index's embedder made beforehand.")
    ] = None,
    delimiter: Annotated[
        str | None, typer.Option(metavar="CHAR", help="Of CSV files, where it is in doubt: one character, or tab.")
    ] = None,
    header_row: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="The row that heads each table, or 0 if none does.")
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Metadata for all that is indexed. It is remembered; KEY= removes it."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Files or folders to leave out. It is remembered; '' forgets them all."),
    ] = None,
    url_prefix: Annotated[
        str | None, typer.Option(metavar="URL", help="With a file's path below its source, it gives the file's url.")
    ] = None,
    triples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own graph: JSONL of id and triples.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Change nothing; estimate LLM calls and tokens.")] = False,
    given_as: Annotated[list[str] | None, typer.Option(hidden=True)] = None,  # for each source of a submitted job
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Add or update documents. Creates the index if there is none.

    Example: ngm index notes/ wiki.jsonl --index my.ngm
    """
    from ngm_core import Index, UnreadFilesError, load_settings
    from ngm_core.config import parse_labels, with_source_options
    from ngm_core.documents.sources import Resolved, absolute_name, list_source, source_path

    from ..engines import engine_for

    columns = {"text": text_column, "title": title_column, "id": id_column, "vector": vector_column}
    of_tables = {f"{kind}_column": name for kind, name in columns.items()}
    named = {
        key: value
        for key, value in (of_tables | {"delimiter": delimiter, "header_row": header_row}).items()
        if value is not None
    }
    settings = load_settings(config, documents=named, graph={"triples": triples} if triples else {})
    settings = with_source_options(settings, parse_labels(label or []), exclude or [], url_prefix)
    if address:
        from ..submission import submit

        switches = {"--prune": prune, "--replace": replace, "--dry-run": dry_run}
        flags = ["--engine", engine, *(switch for switch, is_on in switches.items() if is_on)]
        names = [f"--given-as={absolute_name(source)}" for source in sources]
        raise typer.Exit(
            submit(address, ["index", *map(source_path, sources), *names, *flags], path, settings, as_json)
        )
    size = sum(sum(list_source(source).files.values()) for source in sources)
    given: list[Source] = list(map(Resolved, sources, given_as, strict=True) if given_as else sources)
    target = Index.create(path, settings, exist_ok=True)
    try:
        with progress_bars() as progress, engine_for(engine, size) as chosen:
            report = target.add(given, prune=prune, replace=replace, engine=chosen, progress=progress, dry_run=dry_run)
    except UnreadFilesError as error:
        show(error.report, as_json, render.report)
        raise
    show(report, as_json, render.report)


def train(
    path: IndexDir,
    workers: Annotated[int | None, typer.Option(min=1, help="By default, one for each GPU or else each CPU.")] = None,
    address: Address = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Train GINE on the index's own graph, with Ray Train. It needs no labels, and resumes if it was stopped.

    Example: ngm train --index my.ngm --workers 2
    """
    from ngm_core import load_settings

    from ..runtime import ray_session

    if address:
        from ..submission import submit

        command = ["train", *(["--workers", workers] if workers else [])]
        raise typer.Exit(submit(address, command, path, load_settings(config), as_json))
    target = open_index(path, config)
    with progress_bars() as progress, ray_session():
        from .. import training

        report = training.train(target, workers, progress)
    show(report, as_json, render.training)


def delete(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Document ids, files, or folders/.")],
    path: IndexDir,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Remove documents, and all that came from them. `ngm compact` then erases their text from the disk.

    Example: ngm delete notes/old.pdf --index my.ngm
    """
    show(open_index(path, config).delete(ids), as_json, render.report)


def compact(path: IndexDir, engine: Engine = "auto", config: Config = None, as_json: Json = False) -> None:
    """Clean up old snapshots, and erase deleted text from the disk.

    Example: ngm compact --index my.ngm
    """
    from ..engines import engine_for

    target = open_index(path, config)
    with progress_bars() as progress, engine_for(engine, target.info()["chunks"] * _BYTES_PER_CHUNK) as chosen:
        report = target.compact(engine=chosen, progress=progress)
    show(report, as_json, render.report)


def embed(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A sentence-transformers model, or its folder.")],
    path: IndexDir,
    engine: Engine = "auto",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Change the index's embedder. Nothing is read or extracted again.

    Example: ngm embed intfloat/e5-small-v2 --index my.ngm
    """
    from ngm_core import Index, load_settings
    from ngm_core.execution.paths import location

    from ..engines import engine_for

    target = Index(location(path), load_settings(config, embedder={"model": model}))
    with progress_bars() as progress, engine_for(engine, target.info()["chunks"] * _BYTES_PER_CHUNK) as chosen:
        report = target.change_embedder(target.settings.embedder, engine=chosen, progress=progress)
    show(report, as_json, render.report)


def info(path: IndexDir, config: Config = None, as_json: Json = False) -> None:
    """Show an index's counts, models, snapshots and unread files.

    Example: ngm info --index my.ngm --json
    """
    show(open_index(path, config).info(), as_json, render.info)


def export(
    path: IndexDir,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default, named after the index.")] = None,
    kind: Annotated[
        Literal["graphml", "parquet"] | None, typer.Option("--format", help="By default graphml, or by the name.")
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Write the graph as a GraphML file; or chunks, mentions, nodes and edges as a folder of Parquet files.

    Example: ngm export --index my.ngm --format parquet -o tables/
    """
    source = open_index(path, config)
    kind = kind or ("parquet" if output and output.suffix == ".parquet" else "graphml")
    target = output or Path(f"{source.path.stem}.{kind}")
    if not output and target.exists():
        raise typer.BadParameter(f"{target} exists. Name it with --output to write over it.")
    show({"path": str(source.export(target, kind))}, as_json, lambda written: f"Wrote {written['path']}")
