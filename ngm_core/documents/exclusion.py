"""Patterns that leave files out."""

import glob
import re
from collections.abc import Sequence
from functools import lru_cache

from ngm_core.documents.sources import source_path


def is_excluded(path: str, root: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern matches the end of a file's path, or of a folder's that lies between `root` and the file."""
    if not patterns:
        return False
    ends = [at for at in range(len(root.rstrip("/")) + 1, len(path)) if path[at] == "/"]
    matcher = _compiled(tuple(patterns))
    return any(matcher.search(path, 0, end) for end in [*ends, len(path)])


@lru_cache(maxsize=64)
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Case is ignored, since `*.pdf` is meant for SCAN.PDF too. A name with brackets also matches as it is typed."""
    forms = []
    for pattern in patterns:
        typed = str(source_path(pattern)) if pattern.startswith(("/", "~/", "../")) else pattern
        typed = typed.removeprefix("./").strip("/")
        forms += [glob.translate(typed, recursive=True, include_hidden=True, seps="/"), re.escape(typed) + r"\Z"]
    return re.compile(rf"(?:^|/)(?:{'|'.join(forms)})", re.IGNORECASE)
