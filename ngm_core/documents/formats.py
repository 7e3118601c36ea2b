"""Which converter takes which file. Each is named, and imported only when a file needs it."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def _by_suffix(readers: dict[str, str]) -> dict[str, str]:
    return {f".{suffix}": reader for reader, suffixes in readers.items() for suffix in suffixes.split()}


# A file is one document: bytes -> Converted.
CONVERTERS = _by_suffix(
    {
        "markup.plain.read_text": "txt text",
        "markup.rst.read_rst": "rst",
        "markup.markdown.read_markdown": "md markdown mdx",
        "markup.html.read_html": "html htm xhtml",
        "markup.epub.read_epub": "epub",
        "markup.notebook.read_notebook": "ipynb",
        "markup.xml_files.read_xml": "xml",
        "markup.source_code.read_code": (
            "py pyi js mjs cjs jsx ts tsx vue java kt scala groovy gradle c h cc cpp cxx hpp cs fs vb go rs swift m mm "
            "rb php pl lua r jl dart ex exs erl hs clj sh bash zsh ps1 bat sql css scss proto graphql tf "
            "yaml yml toml ini cfg conf properties cmake mk"
        ),
        "pdf.reader.read_pdf": "pdf",
        "pdf.images.read_image": "png jpg jpeg tif tiff bmp webp gif",
        "office.word.read_docx": "docx docm dotx",
        "office.slides.read_pptx": "pptx pptm ppsx",
        "office.opendocument.read_odt": "odt",
        "office.opendocument.read_odp": "odp",
        "office.rtf.read_rtf": "rtf",
    }
)
# A file holds many documents: (bytes, Reading) -> Documents.
RECORD_READERS = _by_suffix(
    {
        "records.json_files.read_json_lines": "jsonl ndjson",
        "records.json_files.read_json": "json",
        "records.csv_files.read_csv": "csv tsv",
        "records.sheets.read_sheets": "xlsx xlsm xls ods",
        "records.parquet.read_parquet": "parquet",
    }
)
# A file holds messages, which hold files: bytes -> Iterator[Message].
MAIL_READERS = _by_suffix({"mail.mime.read_eml": "eml", "mail.mime.read_mbox": "mbox", "mail.outlook.read_msg": "msg"})

FORMATS = {*CONVERTERS, *RECORD_READERS, *MAIL_READERS}
ZIPPED = set(_by_suffix({"": "docx docm dotx pptx pptm ppsx odt odp epub xlsx xlsm ods"}))
PICTURES = {suffix for suffix, reader in CONVERTERS.items() if reader.endswith("read_image")}


def load_reader(name: str) -> Callable[..., Any]:
    module, _, function = name.rpartition(".")
    return getattr(import_module(f"ngm_core.documents.{module}"), function)
