"""Bytes to text."""

import codecs

import regex

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_STRAY_BYTES = regex.compile("[\udc80-\udcff]+")
_SAMPLE_BYTES = 200_000
# English with only these beyond ASCII gives chardet nothing to go by: it reads a list of prices in euros as Hebrew.
_WESTERN_SIGNS = "€£¥¢‘’“”–—…•°²³¼½¾©®™§±×µé\xa0".encode("cp1252")


def decode(data: bytes, is_html: bool = False) -> str:
    """As UTF-8 if it is that, give or take some stray bytes. Else by the byte-order mark, or in the encoding that a
    page declares or chardet finds."""
    if not data.startswith(_WIDE_MARKS):
        if b"\0" in data[:_SAMPLE_BYTES] and (wide := _wide_encoding(data)):
            return data.decode(wide, "replace")
        if (text := _as_utf_8(data)) is not None:
            return text
    from bs4.dammit import EncodingDetector, UnicodeDammit

    is_declared = EncodingDetector.find_declared_encoding(data, is_html)
    is_western = not is_declared and data.translate(None, _WESTERN_SIGNS).isascii()
    return UnicodeDammit(data, user_encodings=["cp1252"] * is_western, is_html=is_html).unicode_markup or ""


def _wide_encoding(data: bytes) -> str | None:
    """UTF-16 without a mark would often pass for UTF-8 with NULs in it."""
    import chardet

    encoding = chardet.detect(data, max_bytes=_SAMPLE_BYTES)["encoding"] or ""
    return encoding if encoding.lower().startswith(("utf-16", "utf-32")) else None


def _as_utf_8(data: bytes) -> str | None:
    """Detectors rule UTF-8 out at the first bad byte. Yet in no other encoding do most of the characters beyond ASCII
    happen to be valid UTF-8."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        valid = data.decode("utf-8", "ignore")
    stray_count = len(data) - len(valid.encode())
    valid_count = len(valid) - len(valid.encode("ascii", "ignore"))
    if valid_count < stray_count and not data.startswith(codecs.BOM_UTF8):
        return None
    return _STRAY_BYTES.sub(_mended, data.decode("utf-8-sig", "surrogateescape"))


def _mended(stray: regex.Match[str]) -> str:
    """One byte alone was most likely typed on Windows. Several are what is left of a character that was cut."""
    data = stray[0].encode("utf-8", "surrogateescape")
    return data.decode("cp1252", "replace") if len(data) == 1 else "\ufffd"
