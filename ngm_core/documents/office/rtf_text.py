"""RTF is Word's own model in another syntax, so its text is rewritten as Word's XML and read as that."""

from dataclasses import dataclass, field

from lxml import etree

from ngm_core.documents.office.counters import bullet
from ngm_core.documents.office.package import Element, M, W
from ngm_core.documents.office.rtf_header import Header, word_element
from ngm_core.documents.office.rtf_syntax import Control, Group, valid
from ngm_core.documents.office.rtf_tables import ROW_CONTROLS, Tables
from ngm_core.documents.office.symbols import drawn, is_symbol_font
from ngm_core.documents.office.word_cleanup import FIELD_MARK_KIND
from ngm_core.documents.office.word_text import SHOWN_LABEL

type _Format = dict[str, int]  # the controls in force, with their numbers

_SWITCHES = {"b": "b", "strike": "strike", "striked": "dstrike", "v": "vanish", "deleted": "vanish", "mvf": "vanish"}
_POSITIONS = {"super": 1, "sub": -1, "nosupersub": 0}
_OF_CHARACTERS = {*_SWITCHES, "f", "up", "position"}
_OF_PARAGRAPHS = {"s", "outlinelevel", "ilvl", "intbl", "itap"}
_MARGINS = {f"{side}{pages}" for side in ("header", "footer") for pages in ("", "l", "r", "f")}
_SKIPPED = {"fonttbl", "colortbl", "stylesheet", "info", "pict", "nonshppict", "xe", "tc", "sp", "shprslt"}
_SKIPPED |= {"nonesttables", "mmathPict", "listtable", "listoverridetable", "annotation", "filetbl", "revtbl"}
_READ_THOUGH_OPTIONAL = {"shpinst", "do", "ud", "nesttableprops"}
_CHECK_BOX, _DROP_DOWN = 1, 2
_UNCHANGED = 25  # as a form field's result


@dataclass
class Asides:
    """What is kept apart from the body."""

    notes: list[Element] = field(default_factory=list)
    margins: list[tuple[str, Element]] = field(default_factory=list)


def as_word_xml(group: Group, header: Header, asides: Asides) -> Element:
    return _Writer(header, asides).write(group)


class _Writer:
    def __init__(self, header: Header, asides: Asides) -> None:
        self._header = header
        self._asides = asides
        self._tables = Tables(header.colours)
        self._paragraph = etree.Element(f"{W}p")

    def write(self, group: Group) -> Element:
        self._end_paragraph(self._content(group, {}), 0)
        root = etree.Element(f"{W}body")
        root.extend(self._tables.finished())
        return root

    def _content(self, group: Group, outer: _Format) -> _Format:
        """Returns the format in force at its end."""
        current = dict(outer)
        for item in group.items:
            if isinstance(item, Control):
                self._control(item, current, is_nested=group.name == "nesttableprops")
            elif isinstance(item, Group):
                self._group(item, current)
            else:
                font = self._header.font(current.get("f"))
                text = item if isinstance(item, str) else item.decode(font.encoding, "replace")
                shown = drawn(text, font.name, only_private=isinstance(item, str))
                word_element(self._run(current), "t").text = valid(shown)
        return current

    def _control(self, control: Control, current: _Format, is_nested: bool) -> None:
        name = control.name
        if name in _OF_CHARACTERS or name in _OF_PARAGRAPHS:
            current[name] = 1 if control.number is None else control.number
        elif name in _POSITIONS:
            current["position"] = _POSITIONS[name]
        elif name in ("plain", "pard"):
            for each in current.keys() & (_OF_CHARACTERS if name == "plain" else _OF_PARAGRAPHS):
                del current[each]
        elif name in ROW_CONTROLS:
            self._tables.describe_row(control, is_nested)
        elif name in ("par", "sect"):
            self._end_paragraph(current, current.get("itap") or current.get("intbl", 0))
        elif name in ("cell", "nestcell"):
            depth = 1 if name == "cell" else max(current.get("itap", 0), 2)
            self._end_paragraph(current, depth)
            self._tables.end_cell(depth)
        elif name in ("row", "nestrow"):
            self._tables.end_row(is_nested=name == "nestrow")
        elif name == "chpgn":
            word_element(self._paragraph, "fldSimple").set(f"{W}instr", "PAGE")

    def _group(self, group: Group, current: _Format) -> None:
        name = group.name
        if name in ("listtext", "pntext"):
            self._paragraph.set(SHOWN_LABEL, self._label(group))
        elif name == "field":
            self._field(group, current)
        elif name == "footnote":
            note = as_word_xml(group, self._header, self._asides)
            kind = "endnote" if "ftnalt" in group.controls() else "footnote"
            word_element(self._run(current), f"{kind}Reference").set(f"{W}id", str(len(self._asides.notes)))
            self._asides.notes.append(note)
        elif name in _MARGINS:
            self._asides.margins.append((name, as_word_xml(group, self._header, self._asides)))
        elif name in ("shptxt", "dptxbxtext"):
            word_element(self._run(current), "txbxContent").extend(as_word_xml(group, self._header, self._asides))
        elif name == "bkmkstart":
            word_element(self._paragraph, "bookmarkStart").set(f"{W}name", group.text(self._header.encoding).strip())
        elif name in ("moMath", "moMathPara"):
            self._equation(group, self._paragraph)
        elif name == "objdata":
            word_element(self._run(current), "OLEObject")
        elif name == "upr":  # the text twice: without Unicode, and with it
            for unicode_version in group.find("ud"):
                self._content(unicode_version, current)
        elif name not in _SKIPPED and (not group.is_optional or name in _READ_THOUGH_OPTIONAL):
            self._content(group, current)

    def _run(self, current: _Format) -> Element:
        run = word_element(self._paragraph, "r")
        properties = word_element(run, "rPr")
        for name, number in current.items():
            if number and name in _SWITCHES:
                word_element(properties, _SWITCHES[name])
            elif number and name == "position":
                word_element(properties, "vertAlign", "superscript" if number > 0 else "subscript")
            elif name == "up":
                word_element(properties, "position", number)
        return run

    def _end_paragraph(self, current: _Format, depth: int) -> None:
        properties = word_element(self._paragraph, "pPr")
        word_element(properties, "pStyle", current.get("s", 0))
        if "outlinelevel" in current:
            word_element(properties, "outlineLvl", current["outlinelevel"])
        if "ilvl" in current:
            word_element(word_element(properties, "numPr"), "ilvl", current["ilvl"])
        if current.get("deleted"):
            word_element(word_element(properties, "rPr"), "del")
        self._tables.add_paragraph(self._paragraph, depth)
        self._paragraph = etree.Element(f"{W}p")

    def _label(self, group: Group) -> str:
        """The number as it was shown when the file was saved."""
        font = self._header.font(group.controls().get("f"))
        text = " ".join(group.text(font.encoding).split())
        is_number = any(each.isalnum() for each in text) and text != "o" and not is_symbol_font(font.name)
        return text if is_number or not text else bullet(text, font.name)

    def _field(self, group: Group, current: _Format) -> None:
        def mark(kind: str) -> Element:
            element = word_element(self._run(current), "fldChar")
            element.set(FIELD_MARK_KIND, kind)
            return element

        begin = mark("begin")
        results = [each for each in group.groups() if each.name == "fldrslt"]
        codes = [each for each in group.groups() if each.name == "fldinst"]
        for code in codes:
            word_element(self._run(current), "instrText").text = code.text(self._header.encoding)
        for form in Group([each for each in group.groups() if each.name != "fldrslt"]).find("formfield"):
            _add_form(word_element(begin, "ffData"), form, self._header.encoding)
        mark("separate")
        for result in results:
            self._content(result, current)
        mark("end")

    def _equation(self, group: Group, parent: Element) -> None:
        """Its groups have the names of OMML's elements, after an "m"."""
        is_named = group.name.startswith("m") and len(group.name) > 1 and group.name != "mr"
        element = etree.SubElement(parent, M + group.name[1:]) if is_named else parent
        if is_named and parent.tag.endswith("Pr"):
            element.set(f"{M}val", group.text(self._header.encoding).strip())
            return
        for item in group.items:
            if isinstance(item, Group) and item.name not in _SKIPPED:
                self._equation(item, element)
            elif isinstance(item, bytes | str):
                run = etree.SubElement(element, f"{M}r")
                etree.SubElement(run, f"{M}t").text = Group([item]).text(self._header.encoding)


def _add_form(data: Element, form: Group, encoding: str) -> None:
    groups = [form, *form.groups()]
    controls = {name: number for group in groups for name, number in group.controls().items()}
    result = controls.get("ffres", _UNCHANGED)
    value = controls.get("ffdefres", 0) if result == _UNCHANGED else result
    if controls.get("fftype") == _CHECK_BOX:
        word_element(word_element(data, "checkBox"), "checked", value)
    elif controls.get("fftype") == _DROP_DOWN:
        choices = word_element(data, "ddList")
        word_element(choices, "result", value)
        for entry in form.find("ffl"):
            word_element(choices, "listEntry", entry.text(encoding))
