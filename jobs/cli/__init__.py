"""The `ngm` command. Commands import the library when they run, so that `--help` is instant."""

import functools
import logging
import sys
from collections.abc import Callable

import typer

from . import evaluate, manage, query

app = typer.Typer(
    help="Answer questions whose evidence is spread over several documents.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _as_entry_point(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: object) -> None:
        from ngm_core.execution.process import log_to_stderr, take_over_process

        take_over_process()
        log_to_stderr(logging.WARNING, "%(message)s")
        command(**arguments)

    return run


_COMMANDS: dict[str, Callable[..., None]] = {
    "index": manage.index,
    "search": query.search,
    "ask": query.ask,
    "serve": query.serve,
    "mcp": query.mcp,
    "train": manage.train,
    "info": manage.info,
    "delete": manage.delete,
    "compact": manage.compact,
    "embed": manage.embed,
    "export": manage.export,
    "eval": evaluate.evaluate,
    "fit": evaluate.fit,
}
for name, command in _COMMANDS.items():
    app.command(name)(_as_entry_point(command))


def main() -> None:
    try:
        app(prog_name="ngm")
    except Exception as error:
        from ngm_core import NgmError

        from .output import printable

        if not isinstance(error, NgmError | OSError):
            raise
        sys.exit(f"Error: {printable(str(error))}")
