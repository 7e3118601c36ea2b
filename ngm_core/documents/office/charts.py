"""Office's charts as tables, from the values that they store beside their drawing."""

import re
from typing import NamedTuple

from ngm_core.documents.blocks import Block
from ngm_core.documents.number_formats import formatted
from ngm_core.documents.office.package import A, Element, attribute, integer, is_true, local_name
from ngm_core.documents.tables import CELL_SEPARATOR, labelled_line

_GENERAL = "General"
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d\d?)?")
_LAST_WHOLE_DIGIT = re.compile(r"0(?![\w,#]*\]|[0#])")  # and not a digit of a locale, as in [$€-407]
_PIES = {"pieChart", "pie3DChart", "doughnutChart", "ofPieChart"}
_MOST_CATEGORY_LEVELS = 8
_POINT_VALUES = {"xVal": "x", "yVal": "y", "bubbleSize": "size"}


class Series(NamedTuple):
    name: str
    categories: dict[int, str]  # by the point's index
    values: dict[int, str]


def chart_blocks(root: Element) -> list[Block]:
    axes = {attribute(axis, "{*}axId", "val"): axis for axis in root.iter("{*}catAx", "{*}dateAx", "{*}valAx")}
    series = _series_of_newer_kinds(root)
    points: list[str] = []
    category_title = ""
    value_titles = []
    for plot in root.iterfind("{*}chart/{*}plotArea/*"):
        across, up, *_ = *(axes.get(each.get("val")) for each in plot.iterchildren("{*}axId")), None, None
        for each in plot.iterchildren("{*}ser"):
            if each.find("{*}yVal") is not None:
                points += _scattered_points(each, across, up)
                continue
            category_title = category_title or _title(across)
            value_titles.append(_title(up))
            categories = _categories(each.find("{*}cat"), _own_format(across))
            series.append(Series(_text(each.find("{*}tx")), categories, _values(each, up, local_name(plot) in _PIES)))
    title = _title(root.find("{*}chart"))
    units = ", ".join(filter(None, dict.fromkeys(value_titles)))
    return captioned_rows(title, units, series_rows(series, category_title) + points)


def series_rows(series: list[Series], category_title: str = "") -> list[str]:
    """One for each category, with the value that each series has there."""
    rows: dict[tuple[int, str], list[tuple[str, str]]] = {}
    for each in series:
        for index, value in each.values.items():
            rows.setdefault((index, each.categories.get(index, "")), []).append((each.name, value))
    lines = []
    for index, category in sorted(rows):
        pairs = rows[index, category]
        if len(pairs) == 1 and not pairs[0][0] and not category_title:
            lines.append(labelled_line([(category, pairs[0][1])]))
        else:
            lines.append(labelled_line([(category_title, category), *pairs]))
    return lines


def captioned_rows(title: str, units: str, rows: list[str]) -> list[Block]:
    caption = f"{title} ({units})" if title and units else title or units
    blocks = [Block("row", row, context=caption) for row in rows if row]
    return [Block("paragraph", caption), *blocks] if caption else blocks


def shown_number(text: str, code: str) -> str:
    try:
        value = float(text)
    except ValueError:
        return "" if text == "#N/A" else text
    return formatted(value, code or _GENERAL)


def axis_format(code: str, number: str) -> str:
    """An axis shows round numbers, but its bars end between them: `code` with the decimals that `number` needs."""
    if not code or not _NUMBER.fullmatch(number):
        return code
    value = float(number) * (100 if "%" in code else 1)
    decimals = f"{value:.4f}".partition(".")[2].rstrip("0")
    return _LAST_WHOLE_DIGIT.sub(f"0.{'0' * len(decimals)}", code) if decimals and "." not in code else code


def _text(element: Element | None) -> str:
    if element is None:
        return ""
    paragraphs = [
        "".join(each.text or " " for each in paragraph.iter(f"{A}t", f"{A}br")) for paragraph in element.iter(f"{A}p")
    ]
    return " ".join(" ".join(paragraphs or [each.text or "" for each in element.iter("{*}v")]).split())


def _title(owner: Element | None) -> str:
    return "" if owner is None else _text(owner.find("{*}title/{*}tx"))


def _own_format(owner: Element | None) -> str:
    """That of an axis or of data labels, unless it is the cells' format."""
    found = None if owner is None else owner.find("{*}numFmt")
    is_own = found is not None and not is_true(found.get("sourceLinked")) and found.get("formatCode") != _GENERAL
    return found.get("formatCode", "") if found is not None and is_own else ""


def _points(holder: Element | None, code: str = "", axis_code: str = "") -> dict[int, str]:
    if holder is None:
        return {}
    stored_code = holder.findtext(".//{*}formatCode", "")
    code = code or (stored_code if stored_code != _GENERAL else "")
    is_numeric = next(holder.iter("{*}numCache", "{*}numLit"), None) is not None
    points = {}
    for point in holder.iter("{*}pt"):
        text = " ".join(point.findtext("{*}v", "").split())
        if is_numeric:
            text = shown_number(text, point.get("formatCode", code) or axis_format(axis_code, text))
        points[integer(point.get("idx"))] = text
    return points


def _values(series: Element, axis: Element | None, is_pie: bool) -> dict[int, str]:
    labels = series.find("{*}dLbls")
    if labels is None:
        labels = series.getparent().find("{*}dLbls")
    shows_shares = is_pie and is_true(attribute(labels, "{*}showPercent", "val"))
    # An axis of a chart that is stacked to 100% shows shares, and not the values.
    is_stacked_to_100 = attribute(series.getparent(), "{*}grouping", "val") == "percentStacked"
    axis_code = "" if is_stacked_to_100 else _own_format(axis)
    holder = series.find("{*}val")
    values = _points(holder, "" if shows_shares else _own_format(labels), axis_code)
    if not shows_shares:
        return values
    stored = {integer(point.get("idx")): point.findtext("{*}v", "") for point in series.iterfind("{*}val//{*}pt")}
    sizes = {index: abs(float(text)) for index, text in stored.items() if _NUMBER.fullmatch(text)}
    total = sum(sizes.values())
    code = _own_format(labels) if "%" in _own_format(labels) else "0%"
    for index, size in sizes.items() if total else ():
        if (share := formatted(size / total, code)) != values[index]:
            values[index] += f" ({share})"
    return values


def _categories(holder: Element | None, code: str) -> dict[int, str]:
    """Where they have levels, the innermost is stored first, and a group's name only at its first point."""
    levels = [] if holder is None else list(holder.iter("{*}lvl"))[:_MOST_CATEGORY_LEVELS]
    if not levels:
        return _points(holder, code)
    names = _points(levels[0])
    for level in levels[1:]:
        groups, group = _points(level), ""
        for index in sorted(names):
            group = groups.get(index, group)
            names[index] = f"{group} {names[index]}".strip()
    return names


def _scattered_points(series: Element, across: Element | None, up: Element | None) -> list[str]:
    names = _POINT_VALUES | {tag: title for tag, axis in (("xVal", across), ("yVal", up)) if (title := _title(axis))}
    columns = {tag: _points(series.find(f"{{*}}{tag}")) for tag in names}
    name = _text(series.find("{*}tx"))
    rows = [labelled_line((names[tag], columns[tag].get(index, "")) for tag in names) for index in columns["yVal"]]
    return [f"{name}{CELL_SEPARATOR}{row}" if name else row for row in rows]


def _series_of_newer_kinds(root: Element) -> list[Series]:
    """Waterfalls, funnels, tree maps and the like keep their values apart from their series."""
    names = {attribute(each, "{*}dataId", "val"): _text(each.find("{*}tx")) for each in root.iter("{*}series")}
    series = []
    for data in root.iterfind("{*}chartData/{*}data"):
        categories: dict[int, str] = {}
        for point in data.iterfind("{*}strDim/{*}lvl/{*}pt"):
            index = integer(point.get("idx"))
            categories[index] = f"{point.text or ''} {categories.get(index, '')}".strip()
        values = {
            integer(point.get("idx")): shown_number(point.text or "", point.getparent().get("formatCode", ""))
            for point in data.iterfind("{*}numDim/{*}lvl/{*}pt")
        }
        series.append(Series(names.get(data.get("id"), ""), categories, values))
    return series
