"""How a chunk mentions a name."""

from enum import IntEnum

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
