"""A mistyped field, or a value in another form, must not look like a corpus without the answer."""

from ngm_core.records import Where
from ngm_core.store.view import View


def why_nothing_passes(view: View | None, where: Where | None) -> list[str]:
    """Notes for the caller, from the documents that the caller may see."""
    notes = []
    for field, condition in (where or {}).items():
        passes_none = not view or view.with_filter({field: condition}).is_empty
        if not view or (example := view.example_of(field)) is None:
            cases = field.lower(), field.capitalize(), field.title(), field.upper()
            meant = next((each for each in cases if view and view.example_of(each) is not None), None)
            notes.append(f"No document has the field {field!r}." + (f" Some have {meant!r}." if meant else ""))
        elif passes_none:
            notes.append(f"No document passes the filter on {field!r}. One of its values is {example!r}.")
    if where and not notes:
        notes.append("No document passes all the filters together.")
    return notes
