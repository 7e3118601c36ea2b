import random

from hypothesis import given
from hypothesis import strategies as st

from ngm_core.text.language import is_foreign, languages_to_stem


def test_which_corpora_need_a_multilingual_embedder():
    assert is_foreign(["Die Brücke ist nicht lang und das Tal ist tief."])
    assert not is_foreign(["Ludwig van Beethoven wrote Das Lied von der Erde, or so he thought.", "id: 4; name: Zoë"])


ENGLISH_TEXT = "The tenant must give three months of notice before the lease can end."
GERMAN_TEXT = "Der Mieter muss drei Monate vor dem Ende des Vertrags kündigen."


def test_the_languages_to_stem_come_commonest_first_and_with_english():
    assert languages_to_stem([GERMAN_TEXT]) == ("de", "en")
    assert languages_to_stem([ENGLISH_TEXT] * 9 + [GERMAN_TEXT]) == ("en", "de")
    assert languages_to_stem([ENGLISH_TEXT] * 99 + [GERMAN_TEXT]) == ("en",)
    assert languages_to_stem(["森田建設の本社は仙台にある。"]) == languages_to_stem([]) == ("en",)


def test_a_few_short_sentences_are_enough():
    assert is_foreign(["Le contrat prend fin en mai.", "Le loyer est dû.", "Les clés sont chez nous."])


def test_a_language_with_close_kin_is_still_foreign():
    assert is_foreign(["Najmoprimac mora platiti račun do kraja mjeseca i vratiti ključeve vlasniku stana."])


def test_hashes_and_numbers_are_no_language():
    generator = random.Random(0)
    rows = [" ".join(generator.randbytes(16).hex() for _ in range(8)) for _ in range(100)]
    assert not is_foreign(rows)
    assert languages_to_stem(rows) == ("en",)


@given(st.lists(st.text(), max_size=3))
def test_any_text_has_some_language(texts):
    assert "en" in languages_to_stem(texts)
