"""What people add to a page: the values of a form's fields, typed notes, and marks that strike text out."""

import ctypes
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pypdfium2.raw as pdfium

from ngm_core.documents.pdf.native import Frame
from ngm_core.documents.pdf.page import Box

TICKED, UNTICKED = "[x]", "[ ]"
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13  # a field's flag
_MOST_ANNOTATIONS = 5_000


class Entry(NamedTuple):
    kind: Literal["field", "tick", "note"]
    box: Box
    text: str
    name: str = ""  # for where the page shows no label


@dataclass
class Annotations:
    entries: list[Entry] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)
    covers: list[Box] = field(default_factory=list)  # shapes and marker strokes, which may hide text


def read_annotations(page: Any, form: Any, frame: Frame) -> Annotations:
    """`form` is the document's form environment, if it has one."""
    found = Annotations()
    for at in range(min(pdfium.FPDFPage_GetAnnotCount(page), _MOST_ANNOTATIONS)):
        annotation = pdfium.FPDFPage_GetAnnot(page, at)
        try:
            if pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                continue
            match pdfium.FPDFAnnot_GetSubtype(annotation):
                case pdfium.FPDF_ANNOT_STRIKEOUT:
                    found.struck += _marked_areas(annotation, frame)
                case pdfium.FPDF_ANNOT_SQUARE | pdfium.FPDF_ANNOT_HIGHLIGHT | pdfium.FPDF_ANNOT_INK:
                    found.covers.append(_box(annotation, frame))
                case pdfium.FPDF_ANNOT_FREETEXT:
                    text = _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
                    found.entries.append(Entry("note", _box(annotation, frame), text))
                case pdfium.FPDF_ANNOT_WIDGET:
                    found.entries += filter(None, [_field(annotation, form, _box(annotation, frame))])
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)
    return found


def _field(widget: Any, form: Any, box: Box) -> Entry | None:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind < 0:  # merging files often loses the form's list of its fields
        state = _string(pdfium.FPDFAnnot_GetStringValue, widget, b"AS")
        if state:
            return Entry("tick", box, UNTICKED if state == "Off" else TICKED)
        return Entry("field", box, _string(pdfium.FPDFAnnot_GetStringValue, widget, b"V"))
    name = _string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or _string(pdfium.FPDFAnnot_GetFormFieldName, form, widget).rpartition(".")[2]
    value = _string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)
    match kind:
        case pdfium.FPDF_FORMFIELD_CHECKBOX | pdfium.FPDF_FORMFIELD_RADIOBUTTON:
            state = _string(pdfium.FPDFAnnot_GetStringValue, widget, b"AS")
            if not state and kind == pdfium.FPDF_FORMFIELD_CHECKBOX:
                state = _string(pdfium.FPDFAnnot_GetStringValue, widget, b"V")
            is_ticked = state != "Off" if state else pdfium.FPDFAnnot_IsChecked(form, widget)
            return Entry("tick", box, TICKED if is_ticked else UNTICKED, name)
        case pdfium.FPDF_FORMFIELD_COMBOBOX | pdfium.FPDF_FORMFIELD_LISTBOX:
            options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
            chosen = [at for at in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, at)]
            shown = ", ".join(_string(pdfium.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen)
            return Entry("field", box, shown or value, name)
        case pdfium.FPDF_FORMFIELD_TEXTFIELD if not pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
            return Entry("field", box, value, name)
    return None


def _marked_areas(annotation: Any, frame: Frame) -> list[Box]:
    areas, corners = [], pdfium.FS_QUADPOINTSF()
    for at in range(min(pdfium.FPDFAnnot_CountAttachmentPoints(annotation), _MOST_ANNOTATIONS)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, at, corners)
        xs, ys = (corners.x1, corners.x2, corners.x3, corners.x4), (corners.y1, corners.y2, corners.y3, corners.y4)
        areas.append(frame.box(min(xs), min(ys), max(xs), max(ys)))
    return areas or [_box(annotation, frame)]


def _box(annotation: Any, frame: Frame) -> Box:
    edges = pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(annotation, edges)
    return frame.box(edges.left, edges.bottom, edges.right, edges.top)


def _string(getter: Any, *arguments: Any) -> str:
    length = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), length)
    return " ".join(buffer.raw.decode("utf-16-le", "ignore").replace("\0", "").split())
