"""Results as text for people."""

import textwrap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ngm_core import Answer, BuildReport, FileReport, Passage, SearchResult
    from ngm_core.records import Figure, TrainingReport

_FILES_SHOWN = 20  # of each outcome


def search_result(result: SearchResult) -> str:
    blocks = [_passage(number, passage) for number, passage in enumerate(result.passages, 1)]
    if result.coverage is not None:
        blocks.append(f"Sinkhorn distance from the demand: {result.coverage:.4f}")
    return "\n\n".join([*(blocks or ["No passage found."]), *result.notes])


def answer(reply: Answer) -> str:
    cited = [
        f"[{each.passage}] {each.title or each.doc_id}{f' ({each.url})' if each.url else ''}\n{_indented(each.text)}"
        for each in reply.citations
    ]
    return "\n\n".join([reply.text, *cited, *reply.notes])


def report(done: BuildReport) -> str:
    counts = {name: getattr(done, name) for name in ("added", "replaced", "unchanged", "deleted")}
    changes = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none changed"
    tokens = f"{done.llm_calls:,} LLM calls, {done.prompt_tokens:,} prompt tokens"
    if done.dry_run:
        cost = f"About {tokens}, at most {done.completion_tokens:,} completion tokens."
        return "\n".join([*_files(done.files), f"Dry run. Documents: {changes}. {cost}"])
    lines = [
        *_files(done.files),
        f"Documents: {changes}. Embedded {done.embedded:,} chunks. {done.seconds:.1f} s on the {done.engine} engine.",
        *([f"Spent {tokens}, {done.completion_tokens:,} completion tokens."] if done.llm_calls else []),
        *(f"Skipped {count:,}: {reason}." for reason, count in done.skipped.items()),
        f"Snapshot {done.snapshot}: {done.documents:,} documents, {done.chunks:,} chunks, "
        f"{done.nodes:,} nodes, {done.edges:,} edges.",
    ]
    return "\n".join(lines)


def _files(files: list[FileReport]) -> list[str]:
    """By outcome. A failure's cause is in the error that follows."""
    lines = []
    for outcome in ("added", "replaced", "moved", "removed", "skipped", "failed"):
        own = [each for each in files if each.outcome == outcome]
        for each in own[:_FILES_SHOWN]:
            counts = {"added": each.added, "replaced": each.replaced, "deleted": each.deleted}
            about = [each.detail] if each.detail and outcome != "failed" else []
            if sum(counts.values()) > 1 and outcome != "moved":
                about += [f"{count:,} {name}" for name, count in counts.items() if count]
            lines.append(f"{outcome:<9}{each.source}" + (f" ({', '.join(about)})" if about else ""))
        if own[_FILES_SHOWN:]:
            lines.append(f"{outcome:<9}and {len(own) - _FILES_SHOWN:,} more files, which --json lists")
    return lines


def training(done: TrainingReport) -> str:
    kinds = list(done.misses["gine"])
    rows = [
        [signals, *(f"{misses[kind]:.1f}" for kind in kinds), " ".join(f"{each:.1f}" for each in done.weights[signals])]
        for signals, misses in done.misses.items()
    ]
    resumed = f", resumed from step {done.resumed_from}" if done.resumed_from else ""
    return (
        f"Top-5 misses, in percent, on {done.validation_pairs:,} queries for names that training never saw:\n"
        f"{_table([['', *kinds, 'direct, text, graph'], *rows])}\n"
        f"{done.steps:,} steps on {done.workers} workers{resumed}, {done.seconds:.0f} s in all. "
        f"Snapshot {done.snapshot} uses {done.graph_signal}."
    )


def info(about: dict[str, Any]) -> str:
    embedder = about["embedder"] or {"model": "not chosen yet"}
    rows = [
        ["index", f"{about['path']} (format {about['format']})"],
        *([name, f"{about[name]:,}"] for name in ("documents", "chunks", "nodes", "edges")),
        ["embedder", embedder["model"]],
        ["stemmers", ", ".join(about["languages"])],
        ["extractor", about["graph"]["extractor"]],
        ["graph signal", about["graph_signal"]],
        ["scorers", "its own" if about["scorers"] else "shipped"],
        ["snapshot", f"{about['snapshot']} ({about['snapshots_kept']} on disk, segments: {len(about['segments'])})"],
        *(["unread", f"{name}: {cause}"] for name, cause in about["unread_files"].items()),
    ]
    return _table(rows)


def figures(columns: dict[str, dict[str, Figure]]) -> str:
    """A row for each metric: the mean, and its 95% interval."""

    def cell(metric: str, figure: Figure | None) -> str:
        digits = 3 if metric == "mrr" else 1
        return f"{figure.mean:.{digits}f} ({figure.low:.{digits}f}-{figure.high:.{digits}f})" if figure else ""

    metrics = dict.fromkeys(metric for column in columns.values() for metric in column)
    rows = [
        ["", *columns],
        *([metric, *(cell(metric, each.get(metric)) for each in columns.values())] for metric in metrics),
    ]
    return _table(rows)


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def _passage(number: int, passage: Passage) -> str:
    place = [passage.title, passage.heading, f"page {passage.page}" if passage.page else ""]
    lines = [
        f"[{number}] {', '.join(filter(None, place))} ({passage.doc_id})".replace("  ", " "),
        _indented(passage.text),
    ]
    why = passage.why
    lines += [f"    {passage.url}"] if passage.url else []
    lines.append(f"    score {passage.score:.3f}, coverage gain {why.gain:.3f}")
    if why.chain[1:]:
        hops = (f"-({hop.via})-> " if hop.via else "-> " if at else "" for at, hop in enumerate(why.chain))
        lines.append(
            "    chain: "
            + " ".join(f"{arrow}{hop.title or hop.doc_id}" for arrow, hop in zip(hops, why.chain, strict=True))
        )
    return "\n".join(lines)


def _indented(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 100, initial_indent="    ", subsequent_indent="    ")
