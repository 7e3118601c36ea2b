"""Fonts that draw other characters than the ones typed: "5 mg" with its "m" in Symbol shows micrograms."""

import re

_SYMBOL_FROM_0X20 = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
_SYMBOL_FROM_0XA0 = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"
_FONTS: dict[str, dict[int, str]] = {
    "symbol": dict(enumerate(_SYMBOL_FROM_0X20, 0x20))
    | dict(enumerate(_SYMBOL_FROM_0XA0, 0xA0))
    | {0xF1: "⟩", 0xF2: "∫"},
    "wingdings": dict(zip(b"opqr\xa8\xfd\xfex\xfb\xfc", "☐☐☐☐☐☒☑☒✗✓", strict=True))
    | dict(zip(b"(*JKLl\x9f\xa7\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xf0\xab", "☎✉☺😐☹●•▪←→↑↓←→↑↓⇨★", strict=True)),
    "wingdings 2": dict(zip(b"OPQRST*\xa3", "✗✓☒☑☒☒☐☐", strict=True)),
    "wingdings 3": dict(zip(b"pq", "▲▼", strict=True)),
    "webdings": dict(zip(b"acr", "✓☐✗", strict=True)),
}
_PRIVATE_START = 0xF000  # where such a font's 256 characters may also be stored
_ONE_OF_THE_FONT = re.compile("[\x21-\xff\uf020-\uf0ff]")
_PRIVATE = re.compile("[\uf020-\uf0ff]")


def is_symbol_font(font: str) -> bool:
    return font.lower() in _FONTS


def drawn(text: str, font: str, only_private: bool = False) -> str:
    """What `text` looks like in `font`. A picture that has no character becomes a space."""
    table = _FONTS.get(font.lower())
    if table is None:
        return text
    pattern = _PRIVATE if only_private else _ONE_OF_THE_FONT
    return pattern.sub(lambda found: table.get(ord(found[0]) % _PRIVATE_START, " "), text)


def check_box(is_checked: bool) -> str:
    return "☒" if is_checked else "☐"
