import pytest

from ngm_core.text.sentences import sentence_spans


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Snow met J. T. Doe in the U.S. Senate.", "It cost 3.5 pounds!", '"Why?"', "Nobody knew."],
        ["A line that is\nwrapped stays whole.", "The next begins."],
        ["橋は長い。", "川は深い。"],
        ["typed without capitals.", "still two sentences."],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences
