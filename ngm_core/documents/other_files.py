"""Of the files whose names do not say that they are documents, those that nobody wants to search."""

import regex

from ngm_core.documents.formats import CONVERTERS, FORMATS

SNIFFED_BYTES = 8192
_SECRET_NAME = regex.compile(
    r"(?:.*\.)?(?:env|pem|key|ppk|tfstate|tfvars|htpasswd|netrc|pgpass|kubeconfig)(?:\.(?:local|bak|backup))?"
    r"|(?:credentials|secrets?)(?:\.(?:ya?ml|toml|ini|cfg|conf|properties))?"
)
_PRIVATE_KEY = regex.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)+[A-Za-z0-9+/:-]{9}")
_GENERATED_NAME = regex.compile(r".*\.(?:min\.(?:js|css)|map|lock|sum|svg|eps|ps|crt|cer|asc|sig)|.*-lock\.yaml")
_LONGEST_WRITTEN_LINE = 4000  # bytes, in source code


def needs_a_look(suffix: str) -> bool:
    return suffix not in FORMATS or _is_code(suffix)


def reason_to_skip(name: str, suffix: str, head: bytes) -> str | None:
    """For a file that `needs_a_look`, from its name and its first bytes."""
    import chardet

    name = name.lower().removesuffix(".gz")
    if chardet.detect(head)["encoding"] is None:
        return f"unknown format {suffix}".strip()
    if _SECRET_NAME.fullmatch(name) or _PRIVATE_KEY.search(head):
        return "holds keys or passwords"
    is_minified = _is_code(suffix) and max(map(len, head.splitlines()), default=0) > _LONGEST_WRITTEN_LINE
    return "generated file" if is_minified or _GENERATED_NAME.fullmatch(name) else None


def _is_code(suffix: str) -> bool:
    return CONVERTERS.get(suffix, "").endswith("read_code")
