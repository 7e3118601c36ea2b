"""Changes that callers send. They name no path: a file comes as bytes, and its name is only a label."""

from dataclasses import replace
from typing import Any

from ngm_core import BuildReport, Index
from ngm_core.config import with_source_options
from ngm_core.inspection import browse
from ngm_core.records import Where


def add_records(index: Index, scope: Where | None, records: list[dict[str, Any]]) -> BuildReport:
    with index.writing(scope=scope) as writer:
        report = writer.add(records)
    return _as_seen(report, index, scope)


def add_files(
    index: Index,
    scope: Where | None,
    files: list[tuple[str, bytes]],
    replacing: bool = False,
    options: dict[str, Any] | None = None,
) -> BuildReport:
    """`options` are those of `with_source_options`."""
    with index.writing(scope=scope, settings=with_source_options(index.settings, **options or {})) as writer:
        report = writer.upload(files, replacing)
    return _as_seen(report, index, scope)


def delete(index: Index, scope: Where | None, names: list[str]) -> BuildReport:
    with index.writing(scope=scope) as writer:
        report = writer.delete(names, as_paths=False)
    return _as_seen(report, index, scope)


def _as_seen(report: BuildReport, index: Index, scope: Where | None) -> BuildReport:
    """How much was embedded or asked of the LLM would tell that another key holds the same text."""
    if not scope:
        return report
    seen = browse.counts(index.published.view(scope=scope))
    hidden: dict[str, Any] = dict.fromkeys(
        ["nodes", "edges", "embedded", "llm_calls", "prompt_tokens", "completion_tokens"], 0
    )
    return replace(report, documents=seen["documents"], chunks=seen["chunks"], **hidden)
