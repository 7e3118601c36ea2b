"""Errors that a user can act on. Each message names the cause and the remedy."""

from collections.abc import Iterable, Mapping
from typing import Any

from ngm_core.records import BuildReport, FileReport


class NgmError(Exception):
    """Base of every error that is not a bug in ngm."""


class InputError(NgmError, ValueError):
    """A bad file, record, question, filter or setting."""


class NotFoundError(InputError):
    """A document, entity or collection that does not exist, or that the caller may not see."""


class ForbiddenError(NgmError):
    """The caller's key does not allow it."""


class ConflictError(InputError):
    """No upload went in, and some because their names are taken. `files` has the outcome of each."""

    def __init__(self, files: list[FileReport]) -> None:
        super().__init__(files)
        self.files = files

    def __str__(self) -> str:
        return "\n".join(each.detail for each in self.files)


class StoreError(NgmError):
    """An index that is missing, busy or unfit for the request."""


class BusyError(StoreError):
    """Trying again later may work."""


class ModelError(NgmError):
    """A model that cannot be loaded or reached."""


class UnreadFilesError(InputError):
    """Some files could not be read. The others were indexed, as `report` says."""

    def __init__(self, report: BuildReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return "\n".join([*self.report.failed.values(), "The other files were indexed."])


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """One line for all of pydantic's findings, without the rejected values, which may be secrets."""
    findings = []
    for finding in errors:
        message = "unknown key" if finding["type"] == "extra_forbidden" else finding["msg"]
        place = ".".join(map(str, finding["loc"]))
        message = message.removeprefix("Value error, ")
        findings.append(f"{place}: {message}" if place else message)
    return "; ".join(findings)
