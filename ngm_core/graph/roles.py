"""How a chunk mentions a name."""

from enum import IntEnum

from ngm_core.arrays import Array

USUALLY_A_NAME = 0.5  # a node that is written as a name this often, or is a title, also links where it is not
REFERENCE = "reference"  # the type of a node that stands for a page or a clause


class Role(IntEnum):
    """Strongest first."""

    TITLE = 0  # the document is about it
    LEAD = 1  # the section's heading, or the name that the document opens with
    WHOLE = 2
    PART = 3  # inside a longer name
    LOWER = 4  # without capitals
    SHADOWED = 5  # inside a longer title, so probably another thing
    ALIAS = 6  # by its acronym or initials only


# What the extractor gives in place of Role.WHOLE for a lone word that may be no name: a capital after a colon, or a
# long word in lower case. The whole corpus decides.
IN_DOUBT = 7


class Sign(IntEnum):
    """What one sentence says on whether a word is a name."""

    NONE = 0
    LOWER = 1
    NAME = 2


def makes_a_link(roles: Array, titled: Array, certainty: Array) -> Array:
    """For each occurrence of a name, with its node's statistics. A word that happens to be capitalised somewhere makes
    no link where it is not. A title or a key term does, unless it is an ordinary word."""
    return (roles <= Role.PART) | (titled & (certainty > 0)) | (certainty >= USUALLY_A_NAME)
