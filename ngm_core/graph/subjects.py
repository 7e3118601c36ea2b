"""What a title or a heading says that its text is about."""

import regex

from ngm_core.graph.clauses import without_number

_QUALIFIER = regex.compile(r"\s*[(（][^()（）]*[)）]\s*$")
_FILE_NAME = regex.compile(r"(?i)(?=.*\d)\S*_.*|[^\s-]+(?:-[^\s-]+){3,}|.*\.(?:pdf|docx?|txt|html?|xlsx?|pptx?)")
_CODE = regex.compile(r"(?i)\.[a-z]{3,4}$|[^\W_]*\d{5}[^\W_]*")
_CHAPTER_NUMBER = regex.compile(r"^\d\d?\s+(?=\p{Lu})")
_STOCK_HEADINGS = {
    *("abstract", "background", "contents", "introduction", "overview", "summary", "conclusion", "conclusions"),
    *("acknowledgments", "acknowledgements", "author", "authors", "references", "see also", "note", "notes"),
    *("name", "synopsis", "description", "usage", "options", "arguments", "parameters", "outputs", "returns"),
    *("return value", "example", "examples", "general", "miscellaneous"),
}


def subject_name(title: str) -> str:
    """Without its number and its closing qualifier: "June (band)" is about "June". Empty for a mere code."""
    if is_a_file_name(title) and _CODE.search(title):
        words = regex.findall(r"[^\W_]+", _CODE.sub(" ", title))
        return " ".join(words) if sum(word.isalpha() and len(word) > 2 for word in words) > 1 else ""
    name = without_number(title).replace("`", "")
    return _QUALIFIER.sub("", name).strip() or name.strip()


def section_name(heading: str) -> str:
    """Here a number needs no dot."""
    return subject_name(_CHAPTER_NUMBER.sub("", heading))


def is_a_file_name(title: str) -> bool:
    return _FILE_NAME.fullmatch(title) is not None


def is_stock_heading(name: str) -> bool:
    """Any document may have one, whatever it is about."""
    return name.lower() in _STOCK_HEADINGS
