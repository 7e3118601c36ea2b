import pytest

from ngm_core import NgmError
from tests.support.corpora import SMALL_READER, TWO_HOPS
from tests.support.scripted_llm import with_llm


def test_a_local_reader_answers_and_is_cited(bridges):
    answer = with_llm(bridges, model=SMALL_READER).ask("In which city was Gustave Eiffel born?")
    assert answer.text == "Dijon"
    assert "Gustave Eiffel was born in Dijon in 1832." in [citation.text for citation in answer.citations]
    assert 0 < answer.usage.context_tokens < answer.usage.prompt_tokens <= 512


def test_the_prompt_fits_the_readers_window_however_many_passages(bridges):
    index = with_llm(bridges, model=SMALL_READER)
    assert 400 < index.ask(TWO_HOPS, k=20).usage.prompt_tokens <= 512
    with pytest.raises(NgmError, match="Shorten the question"):
        index.ask("bridge " * 600)
