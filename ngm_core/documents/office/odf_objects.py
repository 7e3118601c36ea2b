"""What OpenDocument keeps outside the text that shows it: equations, charts and the values of forms."""

from ngm_core.documents.blocks import Block
from ngm_core.documents.office.charts import Series, axis_format, captioned_rows, series_rows, shown_number
from ngm_core.documents.office.odf_styles import OFFICE, STYLE, TABLE, TEXT, Styles, settings_of
from ngm_core.documents.office.package import Element, integer, is_true, local_name
from ngm_core.documents.office.symbols import check_box

_MOST_DECIMALS = 15


def chart_blocks(root: Element) -> list[Block]:
    """Its table has a row for each category and a column for each series."""
    rows = [list(row.iterchildren(f"{TABLE}table-cell")) for row in root.iter(f"{TABLE}table-row")]
    axes = {settings_of(axis).get("dimension"): axis for axis in reversed(list(root.iter("{*}axis")))}
    styles = Styles(root.iterchildren(f"{OFFICE}automatic-styles"))
    # With a second axis, it is not known here which of them a column belongs to.
    has_one_axis = sum(settings_of(axis).get("dimension") == "y" for axis in root.iter("{*}axis")) == 1
    code = _axis_code(axes["y"], styles) if has_one_axis else ""
    names, *body = rows or [[]]
    categories = {index: _text(row[0]) for index, row in enumerate(body) if row}
    series = [Series(_text(name), categories, {}) for name in names[1:]]
    for index, row in enumerate(body):
        for each, cell in zip(series, row[1:], strict=False):
            value = cell.get(f"{OFFICE}value") or _text(cell)
            each.values[index] = "" if value == "NaN" else shown_number(value, axis_format(code, value))
    title = _text(root.find(f"{OFFICE}body/{OFFICE}chart/{{*}}chart/{{*}}title"))
    across, up = (_text(axes[name].find("{*}title")) if name in axes else "" for name in "xy")
    return captioned_rows(title, up, series_rows(series, across))


def _text(element: Element | None) -> str:
    paragraphs = () if element is None else element.iter(f"{TEXT}p")
    return " ".join(word for paragraph in paragraphs for word in "".join(paragraph.itertext()).split())


def _axis_code(axis: Element, styles: Styles) -> str:
    """Its number style as a spreadsheet's format code."""
    name = styles.properties("chart", settings_of(axis).get("style-name", "")).get("data-style-name", "")
    kinds = ("percentage-style", "currency-style", "number-style")
    style = next((styles.others[kind, name] for kind in kinds if (kind, name) in styles.others), None)
    if style is None or style.find(f"{STYLE}map") is not None:
        return ""
    code = ""
    for piece in style:
        settings = settings_of(piece)
        if local_name(piece) != "number":
            code += "%" if piece.text == "%" else f'"{(piece.text or "").replace('"', "")}"'
        elif "decimal-places" in settings:
            decimals = "0" * min(integer(settings["decimal-places"]), _MOST_DECIMALS)
            code += ("#,##0" if is_true(settings.get("grouping")) else "0") + (f".{decimals}" if decimals else "")
    return code if "0" in code else ""


def control_values(body: Element) -> dict[str, str]:
    """What each control of a form shows, by its id."""
    values = {}
    for control in (each for forms in body.iter(f"{OFFICE}forms") for each in forms.iterfind(".//*")):
        settings = settings_of(control)
        match local_name(control):
            case "checkbox":
                is_checked = settings.get("current-state", settings.get("state")) == "checked"
                value = f"{check_box(is_checked)} {settings.get('label', '')}"
            case "radio":
                value = f"{check_box(is_true(settings.get('current-selected')))} {settings.get('label', '')}"
            case "listbox":
                options = [settings_of(option) for option in control.iterchildren("{*}option")]
                value = ", ".join(each.get("label", "") for each in options if is_true(each.get("current-selected")))
            case "fixed-text" | "frame":
                value = settings.get("label", "")
            case "password" | "hidden" | "button":
                value = ""
            case _:
                value = settings.get("current-value", settings.get("value", ""))
        values[settings.get("id", "")] = value
    return values


def field_value(fieldmark: Element) -> str:
    """Of the check boxes and lists of a form that came from Word."""
    parameters = [(each.get("name"), each.get("value", "")) for each in map(settings_of, fieldmark)]
    if settings_of(fieldmark).get("type", "").endswith("FORMCHECKBOX"):
        return check_box(is_true(dict(parameters).get("Checkbox_Checked")))
    entries = dict(enumerate(value for name, value in parameters if name == "Dropdown_ListEntry"))
    return entries.get(integer(dict(parameters).get("Dropdown_Selected"), -1), "")
