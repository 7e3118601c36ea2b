"""The running text of one block, as it is gathered."""

import re
from itertools import groupby

from ngm_core.documents.blocks import Link

LINE_BREAK = "\0"  # a parsed page holds none, and its own line ends are only spaces
_NOT_SHOWN = dict.fromkeys(map(ord, "\u00ad\u200b\ufeff"))
_BREAKS = re.compile(rf" ?{LINE_BREAK} ?")


class Line:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._links: list[tuple[int, str] | None] = []  # for each piece: which link it is in, and that link's target

    def add(self, text: str, link: tuple[int, str] | None = None) -> None:
        self.pieces.append(text)
        self._links.append(link)

    def text_from(self, start: int) -> str:
        return "".join(self.pieces[start:])

    def replace_from(self, start: int, text: str) -> None:
        del self.pieces[start:], self._links[start:]
        self.add(text)

    def mark_as_code(self, start: int) -> None:
        filled = [at for at in range(start, len(self.pieces)) if self.pieces[at].strip(f" \t\n{LINE_BREAK}")]
        if filled:
            first = self.pieces[filled[0]]
            self.pieces[filled[0]] = f"{first[: len(first) - len(first.lstrip())]}`{first.lstrip()}"
            last = self.pieces[filled[-1]]
            self.pieces[filled[-1]] = f"{last.rstrip()}`{last[len(last.rstrip()) :]}"

    def ends_in_break(self) -> bool:
        return next((piece for piece in reversed(self.pieces) if piece.strip()), "") == LINE_BREAK

    def text(self) -> str:
        return _shown("".join(self.pieces))

    def links(self) -> tuple[Link, ...]:
        if not any(self._links):
            return ()
        found = []
        for link, run in groupby(zip(self._links, self.pieces, strict=True), lambda each: each[0]):
            if link and (text := _shown("".join(piece for _, piece in run))):
                found.append(Link(text.strip("`") if text.count("`") % 2 else text, link[1]))
        return tuple(found)


def _shown(text: str) -> str:
    text = " ".join((text if text.isascii() else text.translate(_NOT_SHOWN)).split())
    return _BREAKS.sub("\n", text).strip() if LINE_BREAK in text else text
