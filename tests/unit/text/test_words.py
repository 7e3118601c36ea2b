import pytest
from hypothesis import given
from hypothesis import strategies as st

from ngm_core.text.words import as_columns, name_key, phrase_keys, words


@given(st.lists(st.sampled_from(["the", "Old", "mill", "Évora", "9"]), min_size=1, max_size=8))
def test_running_text_gives_the_keys_that_names_have(tokens):
    keys = phrase_keys(as_columns(words(" ".join(tokens)))[0], 8)
    for start in range(len(tokens)):
        assert keys[len(tokens) - start - 1, start] == name_key(" ".join(tokens[start:]))


@pytest.mark.parametrize(
    ("languages", "forms"),
    [
        (("de", "en"), "Vertrag Verträge Verträgen vertrages VERTRAGE"),
        (("en", "de"), "Kündigung Kündigungen kundigungen"),
        (("en", "de"), "terminate terminated terminating"),
        (("fr", "en"), "cheval chevaux"),
        (("es", "en"), "trabajador trabajadores trabajadoras"),
        (("ru", "en"), "новый новая новыми"),
        (("ru", "en"), "server servers"),
    ],
)
def test_the_forms_of_a_word_are_one_term(languages, forms):
    assert len({each.term for each in words(forms, languages)}) == 1
