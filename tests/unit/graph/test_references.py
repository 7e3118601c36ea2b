import numpy as np
import pytest

from ngm_core import Index
from ngm_core.graph.clauses import clause_references
from ngm_core.graph.extraction import extract
from ngm_core.graph.roles import Role
from ngm_core.text.words import name_key

FILLER = "".join(f"## {number}. Topic {number}\n\nNothing of interest stands here.\n\n" for number in range(5, 12))
FILES = {
    "legal/master.md": "# Master Agreement\n\n## 2. Delay\n\nA late crane delivery is charged as in Clause 4.2.\n\n"
    f"## 4. Sums\n\n### 4.1 Deposit\n\nOne tenth.\n\n### 4.2 Daily sum\n\nIt is 90 guilders.\n\n{FILLER}",
    "legal/other.md": "# Cleaning Terms\n\n## 1. Keys\n\nFor keys, see Section 4.2.\n\n### 4.2 Safe\n\nUpstairs.",
    "legal/amendment.txt": "The parties waive Section 4.1 of the Master Agreement.",
    "hr/travel.html": "<h1>Travel</h1><p>Ferry tickets are refunded as <a href='../pay/claims.html#late'>here</a>.",
    "pay/claims.md": "# Claims\n\nSend a form.\n\n## Late\n\nAfter thirty days nothing is paid.\n",
    "hr/desk.md": "Ask [them](https://wiki.test/pay/claims) or [others](https://other.test/pay/claims#late).",
    "wiki/a.txt": "The page HRLinks lists the forms.",
    "wiki/b.txt": "Questions go to HR Links on Fridays.",
}


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linked")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    (index := Index.create(folder / "a.ngm")).add(folder, url_prefix="https://wiki.test")
    return index


def texts_mentioning(index, name):
    """The chunk that leads the node comes first."""
    view = index.published.view()
    (node,) = view.graph.find(np.array([name_key(name)]))
    return [each.text.split("\n")[-1] for each in view.read(view.mentioning(np.array([node]), 200).chunk)] * int(
        node >= 0
    )


@pytest.mark.parametrize(
    ("node", "texts"),
    [
        ("Section 4.2 of legal/master", ["It is 90 guilders.", "A late crane delivery is charged as in Clause 4.2."]),
        ("Section 4.2 of legal/other", ["Upstairs.", "For keys, see Section 4.2."]),
        ("Section 4.1 of the Master Agreement", ["One tenth.", FILES["legal/amendment.txt"]]),
        ("pay/claims#late", ["After thirty days nothing is paid.", "Ferry tickets are refunded as here."]),
        ("HR Links", [FILES["wiki/b.txt"], FILES["wiki/a.txt"]]),
    ],
)
def test_a_reference_joins_the_two_places_and_no_others(linked, node, texts):
    assert texts_mentioning(linked, node) == texts


@pytest.mark.parametrize(
    ("question", "text", "via"),
    [
        ("How much is charged for a late crane delivery?", "90 guilders", "Section 4.2 of "),
        ("How are ferry tickets refunded?", "thirty days", "pay/claims#late"),
    ],
)
def test_a_chain_follows_a_reference(linked, question, text, via):
    found = [each for each in linked.search(question, k=3).passages if text in each.text]
    assert found and found[0].why.chain[-1].via.startswith(via)


def test_a_full_url_is_followed_within_the_site(linked):
    assert "Ask them or others." in texts_mentioning(linked, "pay/claims")


def test_the_ways_to_cite_a_clause():
    text = "See § 3, Sections 4.2(a) and 5, Exhibit B and Article IV of the Lease Deed, not a section I like in 2020."
    assert [each[1:] for each in clause_references(text)] == [
        *[("Section 3", ""), ("Section 4.2", ""), ("Section 5", ""), ("Exhibit B", "")],
        ("Section IV", "Lease Deed"),
    ]


def test_a_definition_leads_its_term():
    found = extract("", "", ["It is agreed.", '"business day" means Monday.', 'Mill Ltd (the "Seller") sells.'], 3)
    assert [each.name for each in found.mentions if each.role == Role.LEAD] == ["business day", "Seller"]


@pytest.mark.parametrize(
    ("sentence", "kind", "names"),
    [
        ("See Section 4.2 or E.1 for `work_mem` IN PL/pgSQL.", "paragraph", {"work_mem", "IN PL/pgSQL"}),
        ("Use Kerberos with AND, `...`, `___` or `the`.", "paragraph", {"Kerberos"}),
        ("THE GOODS ARE SOLD AS THEY STAND, AND THE SELLER GIVES NO WARRANTY.", "paragraph", set()),
        ("Error Code: E7; Repair Shop: Quillon Works", "row", {"E7", "Quillon Works"}),
        ("SELECT Total FROM order_lines", "code", {"order_lines"}),
    ],
)
def test_what_is_no_name(sentence, kind, names):
    assert {each.name for each in extract("", "See Also", [sentence], 3, [kind]).mentions} == names


def test_an_ordinary_word_links_only_where_it_is_a_name_also_in_a_delta(empty):
    notes = [f"Note that pier {number} is shut. We note the tide at Ottery." for number in range(110)]
    empty.add([{"text": text} for text in [*notes, "He signed the Note."]])
    empty.add({"text": "Note the date. Ottery is shut."})
    assert len(empty.info()["segments"]) == 2
    assert texts_mentioning(empty, "Note") == ["He signed the Note."]
    assert len(texts_mentioning(empty, "Ottery")) == 111
