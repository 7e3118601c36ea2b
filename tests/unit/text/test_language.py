from ngm_core.text.language import is_foreign


def test_which_corpora_need_a_multilingual_embedder():
    assert is_foreign(["Die Brücke ist nicht lang und das Tal ist tief."])
    assert not is_foreign(["Ludwig van Beethoven wrote Das Lied von der Erde, or so he thought.", "id: 4; name: Zoë"])
