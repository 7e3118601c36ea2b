"""Markdown and reStructuredText, as they are shown once rendered."""

import pytest

from ngm_core.documents.blocks import Link
from ngm_core.documents.markup.markdown import read_markdown
from ngm_core.documents.markup.rst import read_rst


def texts(source, read=read_markdown):
    return [block.text for block in read(source.encode()).blocks]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_yaml_front_matter_is_metadata_as_typed(newline):
    source = (
        '---\ntitle: "Leave: rules"\ncountry: no\nversion: 1.10\ncode: 007\nyear: 2020\ndraft: false\n'
        "date: 2020-01-02\ntags: [a, b]\nowner: {team: hr}\n---\nTake it\nby March.\n"
    )
    converted = read_markdown(source.replace("\n", newline).encode())
    assert (converted.title, [block.text for block in converted.blocks]) == ("Leave: rules", ["Take it by March."])
    assert converted.metadata == {
        **{"country": "no", "version": "1.10", "code": "007", "year": 2020, "draft": False},
        **{"date": "2020-01-02", "tags": ["a", "b"], "owner": {"team": "hr"}},
    }


def test_toml_front_matter():
    converted = read_markdown(b'+++\ntitle = "Leave"\nversion = 1.10\ndate = 2020-01-02\n+++\nText.')
    assert (converted.title, converted.metadata) == ("Leave", {"version": "1.10", "date": "2020-01-02"})


def test_broken_front_matter_loses_nothing():
    converted = read_markdown(b"---\ntitle: Leave: rules\nteam: hr\n---\nText.")
    assert (converted.title, converted.metadata, converted.blocks[0].text) == ("Leave: rules", {"team": "hr"}, "Text.")
    assert texts("---\nOnly a line.\n\n---\nText.") == ["Only a line.", "Text."]


@pytest.mark.parametrize(
    "fields",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)),
        "a: &a [*a]\n",
        "a: !!python/object/apply:math.sqrt [4]\n",
    ],
    ids=["aliases", "cycle", "object"],
)
def test_front_matter_is_bounded_and_builds_no_objects(fields):
    converted = read_markdown(f"---\n{fields}---\nText.".encode())
    assert converted.blocks[-1].text == "Text."
    assert len(str(converted.metadata)) < 5000 and converted.metadata.get("a") != 2


def test_headings_and_their_anchors():
    blocks = read_markdown(b"# The *Guide* { #top }\n## Set-up & `use`\n## Set-up & `use`\n## GET /a/{id}").blocks
    assert [(block.text, block.level, block.anchors) for block in blocks] == [
        ("The Guide", 1, ("top",)),
        ("Set-up & `use`", 2, ("set-up--use",)),
        ("Set-up & `use`", 2, ("set-up--use-1",)),
        ("GET /a/{id}", 2, ("get-aid",)),
    ]


def test_link_targets_are_kept_apart_from_the_text():
    source = '[Leave](../hr/leave.md#carry "Tip"), [pay][p], [[Sick days|illness]], <https://a.example>\n\n[p]: pay.md'
    [block] = read_markdown(source.encode()).blocks
    assert block.text == "Leave, pay, illness, https://a.example"
    assert block.links[:3] == (
        Link("Leave", "../hr/leave.md#carry"),
        Link("pay", "pay.md"),
        Link("illness", "Sick days"),
    )


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("Dogs are ~~not~~ <!-- ask --> allowed ~5 to ~9.", ["Dogs are allowed ~5 to ~9."]),
        (
            "Use <name>, <title> or List<String>.\n\n    </name>",
            ["Use <name>, <title> or List<String>.", "```\n</name>\n```"],
        ),
        ("10<sup>5</sup>, x[[1]], $a_1*b*c$, ~~$5~~/$4", ["10^5, x[[1]], $a_1*b*c$, /$4"]),
        ("![Map of the quay](data:image/svg+xml;base64,AAAA){ width=9 } [![build](b.svg)](ci)", ["Map of the quay"]),
        ("It is 40[^a].\n\n[^a]: Net.", ["It is 40 [a].", "[a]: Net."]),
        ("3. A\n3. B\n   - [x] C\n   - [ ] D", ["3. A", "4. B", "  - [x] C", "  - [ ] D"]),
        ("| Part | Mass |\n|--|--|\n| bolt | 1 |", ["Part: bolt; Mass: 1"]),
        ("| | |\n|--|--|\n| Part | bolt |\n| Mass | 1 |", ["Part: bolt", "Mass: 1"]),
        ('!!! warning "Hot"\n    Stand *back*.\n\nThen go.', ["Hot: Stand back.", "Then go."]),
        (":::tip\nWait.\n:::\n\n> [!NOTE]\n> Go.", ["Tip: Wait.", "Note: Go."]),
        ('=== "Linux"\n    Use apt.', ["Linux: Use apt."]),
        ('A {% if x %}B{% endif %} `{% c %}` {{< figure src="a" caption="Quay" >}}', ["A B `{% c %}` Quay"]),
        ('```\n{% if %} <!-- a -->\n=== "b"\n:::\n```', ['```\n{% if %} <!-- a -->\n=== "b"\n:::\n```']),
        ("{% highlight sh %}\n# list\n{% endhighlight %}", ["```\n# list\n```"]),
        ("import A from './a';\n\nimport duty is due.", ["import duty is due."]),
        ('<Tabs>\n  <Tab label="Mac">\n    Use **brew**.\n  </Tab>\n</Tabs>', ["Mac: Use brew."]),
        ("<details><summary>Why?</summary>\n\nRust.\n\n</details>", ["Why? Rust."]),
        ("## Contents\n- [A](#a)\n- [B](#b)\n- [C](#c)\n\nText.", ["Text."]),
    ],
)
def test_markdown_is_read_as_shown(source, shown):
    assert texts(source) == shown


def test_rst_headings_and_links():
    source = (
        "=====\nGuide\n=====\n\n.. _fees:\n\nFees\n----\n\nSee :ref:`the fees <fees>` and `us <https://a.example>`_."
    )
    blocks = read_rst(source.encode()).blocks
    assert [(block.text, block.level, block.anchors) for block in blocks] == [
        ("Guide", 1, ()),
        ("Fees", 2, ("fees",)),
        ("See the fees and us.", 0, ()),
    ]
    assert blocks[2].links == (Link("the fees", "#fees"), Link("us", "https://a.example"))


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("Call :func:`~a.b` with ``*x``,\n**not** 10\\ :sup:`5`.", ["Call `b` with `*x`, not 10^5."]),
        ("Run::\n\n    a\n      b\n\nDone.", ["Run:", "```\na\n  b\n```", "Done."]),
        (".. code-block:: sh\n   :linenos:\n\n   ls", ["```sh\nls\n```"]),
        ("#. A\n   more\n\n   * B\n#. C", ["1. A more", "  - B", "2. C"]),
        (".. note:: Go\n   slowly.\n\n.. a comment\n\n.. include:: other.rst", ["Note: Go slowly."]),
        (".. function:: moor(boat)\n\n   Ties it.", ["moor(boat): Ties it."]),
        ("Draught\n   Depth of |it|.\n\n.. |it| replace:: a hull", ["Draught: Depth of a hull."]),
        ("====  ===\nBoat  Fee\n====  ===\nYawl  4\n      net\n====  ===", ["Boat: Yawl; Fee: 4 net"]),
        (
            "+------+-----+\n| Boat | Fee |\n+======+=====+\n| Yawl | 4   |\n"
            "|      +-----+\n|      | 5   |\n+------+-----+",
            ["Boat: Yawl; Fee: 4", "Boat: Yawl; Fee: 5"],
        ),
        (
            ".. list-table::\n   :header-rows: 1\n\n   * - Boat\n     - Fee\n   * - Yawl\n     - 4",
            ["Boat: Yawl; Fee: 4"],
        ),
        ('.. csv-table::\n   :header: "Boat", "Fee"\n\n   "Yawl", 4', ["Boat: Yawl; Fee: 4"]),
    ],
)
def test_rst_is_read_as_shown(source, shown):
    assert texts(source, read_rst) == shown
