"""What Word's styles, with all that they inherit, say about a paragraph or a run."""

import re
from typing import Literal, NamedTuple

from ngm_core.documents.office.lines import Look, Position
from ngm_core.documents.office.package import Element, W, attribute, integer, is_true

VALUE = f"{W}val"
_LONGEST_INHERITANCE = 30
_BODY_TEXT = 9  # the outline level of what is no heading
# Word stores the names of its own styles in English. Other programs store the names that they show.
_HEADING = re.compile(
    r"(?:heading|[üu]?berschrift|titre|t[íi]?tulo|titolo|kop|rubrik|overskrift|otsikko|nag[łl]?[óo]?wek|nadpis"
    r"|заголовок|标题|標題|見出し|제목) ?([1-9])"
)
_TITLE = re.compile(r"title|titel|titre|t[íi]tulo|titolo|tytuł|název|название|标题|標題|表題")
_CONTENTS = re.compile(r"(?:toc|contents) ?\d|table of figures")
_NESTED_LIST = re.compile(r"list (?:bullet|number) ([2-5])")
_SWITCHES = {f"{W}b": "bold", f"{W}strike": "strike", f"{W}dstrike": "double strike", f"{W}vanish": "hidden"}
_TOGGLES = ("bold", "strike", "hidden")  # set by both the paragraph's style and the run's, they are off
_POSITIONS: dict[str, Position] = {"superscript": "superscript", "subscript": "subscript"}
_LEAST_SHIFT = 6  # in half points; text that is raised by less is only being aligned

type _RunSettings = dict[str, bool | str]


class ParagraphStyle(NamedTuple):
    name: Literal["text", "title", "caption", "contents"] = "text"
    heading_level: int = 0
    list_id: str = ""
    list_level: int | None = None
    lineage: tuple[str, ...] = ()  # its id and those of the styles that it is based on
    depth: int = 0  # "List Bullet 2" is a list of its own that is shown nested


class Styles:
    def __init__(self, root: Element | None) -> None:
        self._styles = {} if root is None else {each.get(f"{W}styleId"): each for each in root.iter(f"{W}style")}
        self.default_id = ""
        for style_id, style in self._styles.items():
            if style.get(f"{W}type") == "paragraph" and is_true(style.get(f"{W}default")):
                self.default_id = style_id
        self._paragraphs: dict[str, ParagraphStyle] = {}
        self._runs: dict[tuple[str, str], _RunSettings] = {}

    def paragraph(self, style_id: str, properties: Element | None) -> ParagraphStyle:
        if style_id not in self._paragraphs:
            self._paragraphs[style_id] = self._resolved_paragraph(style_id)
        return _with_properties(self._paragraphs[style_id], properties)

    def look(self, paragraph_style_id: str, properties: Element | None) -> Look:
        own = _run_settings(properties)
        key = (paragraph_style_id, str(own.get("style", "")))
        if key not in self._runs:
            of_paragraph, of_run = map(self._resolved_run, key)
            toggled = {name: bool(of_paragraph.get(name)) != bool(of_run.get(name)) for name in _TOGGLES}
            self._runs[key] = of_paragraph | of_run | toggled
        settings = self._runs[key] | own
        return Look(
            is_bold=bool(settings["bold"]),
            is_struck=bool(settings["strike"] or settings.get("double strike")),
            is_hidden=bool(settings["hidden"]),
            position=_POSITIONS.get(str(settings.get("position")), "baseline"),
            font=str(settings.get("font", "")),
        )

    def _lineage(self, style_id: str) -> list[str]:
        """From the style at the root down to this one."""
        lineage: list[str] = []
        while style_id and style_id not in lineage and len(lineage) < _LONGEST_INHERITANCE:
            lineage.insert(0, style_id)
            style_id = attribute(self._styles.get(style_id), f"{W}basedOn", VALUE)
        return lineage

    def _resolved_run(self, style_id: str) -> _RunSettings:
        settings: _RunSettings = {}
        for each in self._lineage(style_id):
            if each in self._styles:
                settings |= _run_settings(self._styles[each].find(f"{W}rPr"))
        return settings

    def _resolved_paragraph(self, style_id: str) -> ParagraphStyle:
        lineage = self._lineage(style_id)
        resolved = ParagraphStyle(lineage=tuple(reversed(lineage)))
        for each in lineage:
            style = self._styles.get(each)
            name = attribute(style, f"{W}name", VALUE, each).lower()
            resolved = _with_properties(resolved, None if style is None else style.find(f"{W}pPr"))
            if heading := _HEADING.fullmatch(name):
                resolved = resolved._replace(name="text", heading_level=int(heading[1]))
            elif nested := _NESTED_LIST.fullmatch(name):
                resolved = resolved._replace(depth=int(nested[1]) - 1)
            elif _TITLE.fullmatch(name):
                resolved = resolved._replace(name="title")
            elif _CONTENTS.fullmatch(name):
                resolved = resolved._replace(name="contents")
            elif name == "caption":
                resolved = resolved._replace(name="caption")
            elif name in ("subtitle", "toc heading"):
                resolved = resolved._replace(name="text", heading_level=0)
        return resolved


def _with_properties(style: ParagraphStyle, properties: Element | None) -> ParagraphStyle:
    for each in () if properties is None else properties.iterchildren(f"{W}outlineLvl", f"{W}numPr"):
        if each.tag == f"{W}outlineLvl":
            level = integer(each.get(VALUE), _BODY_TEXT)
            style = style._replace(heading_level=level + 1 if 0 <= level < _BODY_TEXT else 0)
        else:
            level_text = attribute(each, f"{W}ilvl", VALUE)
            style = style._replace(
                list_id=attribute(each, f"{W}numId", VALUE, style.list_id),
                list_level=integer(level_text) if level_text else None,
            )
    return style


def _run_settings(properties: Element | None) -> _RunSettings:
    settings: _RunSettings = {}
    for each in () if properties is None else properties:
        tag = each.tag
        if tag in _SWITCHES:
            settings[_SWITCHES[tag]] = is_true(each.get(VALUE, "1"))
        elif tag == f"{W}rStyle":
            settings["style"] = each.get(VALUE, "")
        elif tag == f"{W}vertAlign":
            settings["position"] = each.get(VALUE, "")
        elif tag == f"{W}rFonts" and (font := each.get(f"{W}ascii")):
            settings["font"] = font
        elif tag == f"{W}position" and integer(each.get(VALUE)) >= _LEAST_SHIFT:
            settings.setdefault("position", "superscript")
    return settings
