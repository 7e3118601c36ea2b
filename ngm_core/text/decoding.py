"""Bytes to text."""


def decode(data: bytes, is_html: bool = False) -> str:
    """By the byte-order mark, else as UTF-8, else in the encoding that a page declares or chardet finds."""
    from bs4.dammit import UnicodeDammit

    return (UnicodeDammit(data, user_encodings=["utf-8"], is_html=is_html).unicode_markup or "") if data else ""
