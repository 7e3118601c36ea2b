import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ngm_core.config import DocumentSettings, EmbedderSettings
from ngm_core.documents import sources
from ngm_core.documents.chunking import Chunker, embedded_text
from ngm_core.documents.document import Document, from_record
from ngm_core.documents.layout import laid_out
from ngm_core.documents.markup.markdown import read_markdown
from ngm_core.documents.readers import read_part
from ngm_core.errors import InputError
from ngm_core.models.embedding.embedder import choose_embedder, load_embedder

pieces = st.sampled_from(
    ["Bridge", "arch", ". ", "? ", "\n", "\r\n\r\n", " ", "Dr. ", "橋。", "x" * 90, "é", "\0", "# ", "1. "]
)
texts = st.lists(pieces, max_size=400).map("".join) | st.text(max_size=300)


@given(texts, st.text(max_size=600))
def test_chunks_hold_all_the_text_at_their_offsets_and_fit_the_window(text, title):
    embedder = load_embedder(choose_embedder(EmbedderSettings(), None), "auto")
    chunks = list(Chunker(embedder.count_tokens, 60, 200)(Document("a", text, title)))
    assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(text.split())
    for chunk in chunks:
        assert text[chunk.start : chunk.end] == chunk.text
        assert len(chunk.text) <= 200
        assert embedder.count_tokens([embedded_text(chunk.header, chunk.text)])[0] <= 60


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_markdown_outline(newline):
    text = "# The *Guide*\n\nIntro.\n\n## Setup\n### Linux\nApt.\n```\n# no heading\n```\n## Use\nRun.\n".replace(
        "\n", newline
    )
    document = laid_out(read_markdown(text.encode()), Document("a", ""))
    assert document.title == "The Guide"
    assert [(document.text[each.start :].split("\n")[0], each.heading) for each in document.sections] == [
        ("The Guide", ""),
        ("Setup", "Setup > Linux"),
        ("Use", "Use"),
    ]


def test_front_matter_gives_the_title():
    assert read_markdown(b'---\ntitle: "Notes"\ndate: 2020\n---\nText.\n').title == "Notes"


def test_record_fields():
    document = from_record({"_id": 7, "text": "A", "title": None, "year": 2020, "metadata": {"url": "u"}})
    assert (document.id, document.title, json.loads(document.metadata)) == ("7", "", {"url": "u", "year": 2020})
    assert from_record({"text": "A"}).id == from_record({"text": "A"}).id != from_record({"text": "B"}).id


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_json_lines_as_people_save_them(tmp_path, encoding):
    text = "The café on the façade of Mühlhausen’s town hall is closed on Mondays."
    path = tmp_path / "a.jsonl"
    path.write_bytes(f'{{"text": "{text}"}}\r\n\r\n{{"text": "B"}}'.encode(encoding))
    assert [
        (line, each.text) for line, each in read_part(sources.Part(path, 0, path.stat().st_size), DocumentSettings())
    ] == [(1, text), (3, "B")]


@pytest.mark.parametrize("size", [1, 7, 14, 15, 100])
def test_parts_of_a_large_file_hold_each_line_once_and_know_its_number(tmp_path, monkeypatch, size):
    monkeypatch.setattr(sources, "PART_BYTES", size)
    path = tmp_path / "a.jsonl"
    path.write_text("".join(f'{{"text": "{number}"}}\n' for number in range(30)) + "{broken\n")
    read = []
    with pytest.raises(InputError, match=r"a\.jsonl, line 31: not valid JSON"):
        for part in sources.split(path, path.stat().st_size):
            for _, document in read_part(part, DocumentSettings()):
                read.append(document.text)
    assert read == [str(number) for number in range(28 if size == 100 else 30)]  # the broken part gives none
