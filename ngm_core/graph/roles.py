"""How a chunk mentions a name."""

from enum import IntEnum

from ngm_core.arrays import Array

USUALLY_A_NAME = 0.5  # a node that is written as a name this often, or is a title, also links where it is not


class Role(IntEnum):
    """Strongest first."""

    TITLE = 0  # the document is about it
    LEAD = 1  # the section's heading, or the name that the document opens with
    WHOLE = 2
    PART = 3  # inside a longer name
    LOWER = 4  # without capitals
    SHADOWED = 5  # inside a longer title, so probably another thing
    ALIAS = 6  # by its acronym or initials only


def makes_a_link(roles: Array, titled: Array, certainty: Array) -> Array:
    """For each occurrence of a name, with its node's statistics. A word that happens to be capitalised somewhere makes
    no link where it is not. A title or a key term does."""
    return (roles <= Role.PART) | titled | (certainty >= USUALLY_A_NAME)
