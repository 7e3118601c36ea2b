"""A mistyped field, or a value in another form, must not look like a corpus without the answer."""

from ngm_core.questions.request import Request
from ngm_core.store.snapshot import Snapshot


def why_nothing_passes(snapshot: Snapshot | None, request: Request) -> list[str]:
    """Notes for the caller, from the documents that the caller may see."""
    notes = []
    for field, condition in (request.where or {}).items():
        view = snapshot.view({field: condition}, request.scope) if snapshot else None
        if not view or (example := view.example_of(field)) is None:
            cases = field.lower(), field.capitalize(), field.title(), field.upper()
            meant = next((each for each in cases if view and view.example_of(each) is not None), None)
            notes.append(f"No document has the field {field!r}." + (f" Some have {meant!r}." if meant else ""))
        elif view.is_empty:
            notes.append(f"No document passes the filter on {field!r}. One of its values is {example!r}.")
    return notes or (["No document passes all the filters together."] if request.where else [])
