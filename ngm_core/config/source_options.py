"""Labels, exclusions and a URL prefix, as one call or request gives them."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from ngm_core.config.sections import DocumentSettings, Settings
from ngm_core.errors import InputError, explain


def with_source_options(
    settings: Settings,
    labels: Mapping[str, Any] | None = None,
    exclude: str | Iterable[str] = (),
    url_prefix: str | None = None,
) -> Settings:
    """They add to those of the settings."""
    before, patterns = settings.documents, [exclude] if isinstance(exclude, str) else list(exclude)
    if not labels and not patterns and url_prefix is None:
        return settings
    given = {
        "labels": {**before.labels, **(labels or {})},
        "exclude": [*before.exclude, *patterns],
        "url_prefix": before.url_prefix if url_prefix is None else url_prefix.strip(),
    }
    try:
        documents = DocumentSettings.model_validate(before.model_dump(exclude_unset=True) | given)
    except ValidationError as error:
        raise InputError(f"Bad option, {explain(error.errors()[:1])}.") from None
    return settings.model_copy(update={"documents": documents})


def parse_labels(typed: Iterable[str]) -> dict[str, str | list[str]]:
    """From KEY=VALUE. A key that is given twice has both values."""
    values: dict[str, list[str]] = {}
    for label in typed:
        key, equals, value = map(str.strip, label.partition("="))
        if not key or not equals:
            raise InputError(f"The label {label!r} is not KEY=VALUE. Write it as in team=hr.")
        values.setdefault(key, []).append(value)
    return {key: own if own[1:] else own[0] for key, own in values.items()}
