import pytest

from ngm_core import Index, load_settings
from tests.support.contents import ids
from tests.support.corpora import SMALL_READER, towns

PAIRS = {
    "ja": (
        "青葉大橋は森田建設が設計した。全長は四百メートルである。",
        "森田建設の本社は仙台にある。創業は古い。",
        "青葉大橋を設計した会社の本社はどこ？",
        "仙台",
    ),
    "zh": (
        "白鹭大桥是由长风集团设计的。桥很长。",
        "长风集团的总部在成都。它很大。",
        "设计白鹭大桥的公司总部在哪里？",
        "成都",
    ),
    "ko": (
        "은하대교는 한빛건설이 설계했다. 다리는 길다.",
        "한빛건설의 본사는 대전에 있다. 회사는 크다.",
        "은하대교를 설계한 회사의 본사는 어디인가?",
        "대전",
    ),
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    index = Index.create(tmp_path_factory.mktemp("world") / "a.ngm", load_settings(llm={"model": SMALL_READER}))
    index.add({"id": f"{name}{at}", "text": pair[at]} for name, pair in PAIRS.items() for at in (0, 1))
    return index


@pytest.mark.parametrize("language", PAIRS)
def test_unspaced_scripts_with_default_settings(world, language):
    *_, question, answer = PAIRS[language]
    assert "multilingual" in world.info()["embedder"]["model"]
    assert set(ids(world.search(question, 2))) == {f"{language}0", f"{language}1"}
    reply = world.ask(question)
    assert answer in reply.text and len(reply.citations) <= 2
    assert all(each.text in reply.text for each in reply.citations)


def test_the_firm_is_one_entity_in_both_documents(world):
    for name in ("森田建設", "长风集团", "한빛건설"):
        assert len(world.entity(name).documents) == 2


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    texts = {
        "drug": "the drug zorvatide blocks the enzyme glucoprenase.",
        "enzyme": "glucoprenase is made in the pancreas.",
        "call": "the function load_ledger calls parse_rows on each file.",
        "callee": "parse_rows raises a timeout after ten seconds.",
        "short": "The Quorvex scanner was built by IBM.",
        "long": "The firm International Business Machines has its seat in Armonk.",
        "initials": "The novel Pale Orchards was written by J. T. Doe.",
        "full": "The writer John Thomas Doe grew up in Leeds.",
        "accents": "The painter Zofia Wróbel was born in Łódź.",
    }
    index = Index.create(tmp_path_factory.mktemp("crowded") / "a.ngm", load_settings(llm={"model": SMALL_READER}))
    index.add([*towns(40)[0], *({"id": name, "text": text, "open": name != "long"} for name, text in texts.items())])
    return index


@pytest.mark.parametrize(
    ("question", "chain", "via"),
    [
        ("where is the target of zorvatide produced?", ["drug", "enzyme"], "glucoprenase"),
        ("what error does the helper of load_ledger give?", ["call", "callee"], "parse_rows"),
        ("Where is the maker of the Quorvex scanner based?", ["short", "long"], "International Business Machines"),
        ("Where was the author of Pale Orchards raised?", ["initials", "full"], "John Thomas Doe"),
    ],
)
def test_key_terms_and_aliases_link_documents(crowded, question, chain, via):
    assert set(chain) <= set(ids(crowded.search(question, 3)))
    assert {each.doc_id for each in crowded.entity(via).documents} == set(chain)


def test_an_alias_is_a_link_that_a_filter_hides(crowded):
    assert crowded.entity("IBM").name == "IBM"
    assert "International Business Machines" in [each.node for each in crowded.search("Where is IBM?").matches]
    result = crowded.search("Where is IBM?", where={"open": True})
    assert "International" not in repr([result.matches, [each.why for each in result.passages]])


def test_accents_are_found_without_and_answered_with(crowded):
    assert ids(crowded.search("where was zofia wrobel born"))[0] == "accents"
    assert crowded.ask("Where was Zofia Wróbel born?").text == "Łódź"


def test_a_mixed_folder_is_stemmed_in_each_of_its_languages_also_in_a_delta(empty):
    german = [f"Die Mitarbeiter der Abteilung {at} unterschreiben ihre Kündigungen im Büro." for at in range(15)]
    empty.add([*towns(60)[0], *({"id": f"de{at}", "text": text} for at, text in enumerate(german))])
    empty.add({"id": "new", "text": "Das steht in den Verträgen mit unseren Lieferanten."})
    assert (empty.info()["languages"], len(empty.info()["segments"])) == (["en", "de"], 2)
    assert ids(empty.search("Kündigung", preset="bm25"))[0].startswith("de")
    assert ids(empty.search("Vertrag", preset="bm25")) == ["new"]
    assert ids(empty.search("founding", preset="bm25"))[0].startswith("firm")
