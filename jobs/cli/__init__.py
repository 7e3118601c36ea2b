"""The `ngm` command. Commands import the library when they run, so that `--help` is instant."""

import sys

import typer

from . import evaluate, manage, query

app = typer.Typer(
    help="Answer questions whose evidence is spread over several documents.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (manage.index, query.search, query.ask, query.serve, query.mcp, manage.train):
    app.command()(command)
for upkeep in (manage.info, manage.delete, manage.compact, manage.embed, manage.export):
    app.command()(upkeep)
app.command("eval")(evaluate.evaluate)
app.command()(evaluate.fit)


def main() -> None:
    try:
        app(prog_name="ngm")
    except Exception as error:
        from ngm_core import NgmError

        from .output import printable

        if not isinstance(error, NgmError | OSError):
            raise
        sys.exit(f"Error: {printable(str(error))}")
