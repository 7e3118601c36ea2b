"""Cookie banners, told from pages about cookies by what they ask and where they stand."""

import re

from ngm_core.documents.markup.page.tree import Element

_VENDOR_WORDS = {"cookiebot", "cookieconsent", "didomi", "onetrust", "usercentrics"}
_TOPIC_WORDS = {"cookie", "cookies", "consent", "gdpr", "cc"}
_BANNER_WORDS = {"alert", "banner", "bar", "consent", "message", "modal", "notice", "notification", "popup", "window"}
_CONSENT = re.compile(
    r"\W*(?:(?:yes,? )?(?:i )?(?:accept|agree|allow|understand|reject|decline)|got it|ok(?:ay)?\b|dismiss"
    r"|(?:alle |tout )?(?:akzeptieren|zustimmen|verstanden|accepte|aceptar|accett|aceitar))",
    re.IGNORECASE,
)
_LONGEST_NAMED = 2000  # characters
_LONGEST_UNNAMED = 500


def is_cookie_banner(element: Element, in_content: bool) -> bool:
    words = element.name_words() if element.attributes else set()
    if words & _VENDOR_WORDS and not in_content:
        return True
    is_named = bool(words & _TOPIC_WORDS) or element.get("role") in ("dialog", "alertdialog")
    if element.size > (_LONGEST_NAMED if is_named else _LONGEST_UNNAMED) or (in_content and not is_named):
        return False
    if "cookie" not in element.raw_text().lower():
        return False
    if is_named:
        return any(map(_asks_consent, element.walk())) or (not in_content and bool(words & _BANNER_WORDS))
    # Only the box that holds the words and the button, and no wrapper that also holds the page.
    parts = [each for each in element.elements() if each.size]
    is_all_about_it = all("cookie" in each.raw_text().lower() or not each.text().endswith(".") for each in parts)
    return is_all_about_it and any(_asks_consent(each) for each in element.walk() if each.tag != "a")


def _asks_consent(control: Element) -> bool:
    return control.tag in ("a", "button", "input") and bool(_CONSENT.match(control.text() or control.get("value")))
