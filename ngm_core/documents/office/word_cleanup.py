"""Takes out of a Word part what is not its text, so that what remains can be read straight through."""

from ngm_core.documents.office.package import Element, W, attribute, is_true
from ngm_core.documents.office.word_styles import VALUE

DELETIONS = (f"{W}del", f"{W}moveFrom")
FIELD_MARK = f"{W}fldChar"
FIELD_MARK_KIND = f"{W}fldCharType"


def clean(root: Element) -> None:
    _accept_deletions(root)
    for control in list(root.iter(f"{W}sdt")):
        prompt = control.find(f"{W}sdtPr/{W}showingPlcHdr")
        is_check_box = control.find(f"{W}sdtPr/{{*}}checkbox") is not None
        if prompt is not None and is_true(prompt.get(VALUE, "1")) and not is_check_box:
            _empty(control)
        elif attribute(control, f"{W}sdtPr/{W}docPartObj/{W}docPartGallery", VALUE) == "Table of Contents":
            _drop_contents(control)
    _drop_unclosed_fields(root)


def _accept_deletions(root: Element) -> None:
    """The mark of a deleted paragraph's end stays, for the reader to join it to the next."""
    for deletion in list(root.iter(*DELETIONS, f"{W}cellDel")):
        parent = deletion.getparent()
        gone = parent.getparent() if parent.tag in (f"{W}trPr", f"{W}tcPr") else deletion
        if parent.tag != f"{W}rPr" and gone is not None and gone.getparent() is not None:
            gone.getparent().remove(gone)


def _empty(control: Element) -> None:
    """It may hold whole cells, which keep their places, or other controls, which may have been filled in."""
    inner = {text for each in control.iterfind(f"{W}sdtContent//{W}sdt") for text in each.iter(f"{W}t")}
    for text in control.iter(f"{W}t"):
        if text not in inner:
            text.text = ""


def _drop_contents(control: Element) -> None:
    """With its heading, but only as far as its field goes: people type on inside the control."""
    for content in control.iterchildren(f"{W}sdtContent"):
        depth = 0
        for child in list(content):
            kinds = [mark.get(FIELD_MARK_KIND) for mark in child.iter(FIELD_MARK)]
            depth += kinds.count("begin") - kinds.count("end")
            content.remove(child)
            if kinds and depth <= 0:
                break


def _drop_unclosed_fields(root: Element) -> None:
    """One would hide the rest of the document."""
    unclosed: list[list[Element]] = []
    for mark in root.iter(FIELD_MARK):
        kind = mark.get(FIELD_MARK_KIND)
        if kind == "begin":
            unclosed.append([mark])
        elif unclosed and kind == "end":
            unclosed.pop()
        elif unclosed:
            unclosed[-1].append(mark)
    for marks in unclosed:
        for mark in marks:
            mark.getparent().remove(mark)
