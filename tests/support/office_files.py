"""Office files built from their XML, which allows what the libraries that write them do not."""

import io
import zipfile

_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONSHIPS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_PREFIXES = {
    "w": f"{_SCHEMAS}/wordprocessingml/2006/main",
    "w14": "http://schemas.microsoft.com/office/word/2010/wordml",
    "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
    "wp": f"{_SCHEMAS}/drawingml/2006/wordprocessingDrawing",
    "m": f"{_SCHEMAS}/officeDocument/2006/math",
    "mc": f"{_SCHEMAS}/markup-compatibility/2006",
    "a": f"{_SCHEMAS}/drawingml/2006/main",
    "a14": "http://schemas.microsoft.com/office/drawing/2010/main",
    "c": f"{_SCHEMAS}/drawingml/2006/chart",
    "dgm": f"{_SCHEMAS}/drawingml/2006/diagram",
    "p": f"{_SCHEMAS}/presentationml/2006/main",
    "r": _RELATIONSHIPS,
    "v": "urn:schemas-microsoft-com:vml",
}
NAMESPACES = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in _PREFIXES.items())


def zipped(parts):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def _relationships(targets):
    """From id to (kind, target)."""
    listed = "".join(
        f'<Relationship Id="{name}" Type="{_RELATIONSHIPS}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for name, (kind, target) in targets.items()
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def word_file(body, links=None, **parts):
    """Each of `parts` is the inside of the part of that name, and the name is its id: styles, header1, chart."""
    roots = {"header": "w:hdr", "footer": "w:ftr", "chart": "c:chartSpace", "diagramData": "dgm:dataModel"}
    files = {"word/document.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>"}
    targets = {name: ("hyperlink", target) for name, target in (links or {}).items()}
    kinds = {"document": "document.main"}
    for name, inside in parts.items():
        kinds[name] = kind = name.rstrip("0123456789")
        root = roots.get(kind, f"w:{kind}")
        files[f"word/{name}.xml"] = f"<{root} {NAMESPACES}>{inside}</{root}>"
        targets[name] = (kind, f"{name}.xml")
    office = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    types = "".join(f'<Override PartName="/word/{n}.xml" ContentType="{office}.{k}+xml"/>' for n, k in kinds.items())
    types += '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    files["[Content_Types].xml"] = f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">{types}</Types>'
    files["_rels/.rels"] = _relationships({"main": ("officeDocument", "word/document.xml")})
    files["word/_rels/document.xml.rels"] = _relationships(targets)
    return zipped(files)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*pieces, style="", properties=""):
    """A piece is XML, or plain text."""
    inside = "".join(piece if piece.startswith("<") else run(piece) for piece in pieces)
    named = f'<w:pStyle w:val="{style}"/>' if style else ""
    return f"<w:p><w:pPr>{named}{properties}</w:pPr>{inside}</w:p>"


def style(style_id, name, inside="", kind="paragraph"):
    return f'<w:style w:type="{kind}" w:styleId="{style_id}"><w:name w:val="{name}"/>{inside}</w:style>'


def level(number, number_format, pattern, start=1, more=""):
    return (
        f'<w:lvl w:ilvl="{number}"><w:start w:val="{start}"/><w:numFmt w:val="{number_format}"/>{more}'
        f'<w:lvlText w:val="{pattern}"/></w:lvl>'
    )


def in_list(list_id, depth=0):
    return f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>'


def field_mark(kind, inside=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}">{inside}</w:fldChar></w:r>'


def field(code, result="", form=""):
    shown = field_mark("separate") + run(result) if result else ""
    return field_mark("begin", form) + f"<w:r><w:instrText>{code}</w:instrText></w:r>" + shown + field_mark("end")


def cell(*pieces, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(*pieces)}</w:tc>"


def row(*cells, properties=""):
    inside = "".join(each if each.startswith("<w:tc>") else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{inside}</w:tr>"


def table(*rows, properties=""):
    return f"<w:tbl><w:tblPr>{properties}</w:tblPr>{''.join(rows)}</w:tbl>"


def texts(converted):
    return [block.text for block in converted.blocks]
