"""What a reader of a file that holds many documents is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ngm_core.config import DocumentSettings
from ngm_core.documents.document import Document
from ngm_core.documents.sources import Part
from ngm_core.errors import InputError

Documents = Iterator[tuple[int, Document]]  # each with its line or row, or 0 where it is the whole file


@dataclass(frozen=True)
class Reading:
    part: Part
    settings: DocumentSettings
    is_indexed: Callable[[Document], bool] = lambda _: False  # as it stands, so that it need not be converted
    left_out: list[str] = field(default_factory=list)  # the reader adds a reason for each part that it does not index

    def check_unpacked(self, size: int) -> None:
        limit = self.settings.max_unpacked_mb
        if size > limit << 20:
            raise InputError(
                f"{self.part.source}: unpacks to over {limit} MB. Split it, or raise documents.max_unpacked_mb."
            )
