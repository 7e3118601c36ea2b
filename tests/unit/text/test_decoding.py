import random

import pytest

from ngm_core.text.decoding import decode

GERMAN = "Die Brücke über den Fluß wurde im März für Fußgänger geöffnet. Später führen auch Züge darüber."
JAPANESE = "東京の新しい橋は三月に開通しました。多くの人が歩いて渡りました。"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((GERMAN, each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-le", "utf-16-be", "cp1252")),
        *((JAPANESE, each) for each in ("shift_jis", "euc_jp", "utf-16")),
        ("id,text\n1,Plain.\n", "utf-16-le"),
        ("id,text\n1,Plain.\n", "utf-32-be"),
        (f"id,text\n1,{JAPANESE}\n", "utf-16-be"),
        ("Новый мост через реку открыли в марте, и по нему уже ходят поезда.", "cp1251"),
        ("这座新桥在三月开通，很多人步行过河，火车也从桥上经过。", "gbk"),
        ("새 다리는 삼월에 개통되었고 많은 사람들이 걸어서 건넜습니다.", "euc_kr"),
        ("Item,Price\n" + "Green tea,5 €\nCarrot cake,12 €\n" * 10, "cp1252"),
        ("Ze\0ro, and café.", "utf-8"),
        ("", "utf-8"),
    ],
)
def test_text_comes_back_as_it_was_written(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_stray_byte_costs_at_most_its_own_character():
    rng, text = random.Random(1), GERMAN + JAPANESE
    for _ in range(200):
        at = rng.randrange(len(text))
        read = decode(text[:at].encode() + bytes([rng.randrange(128, 256)]) + text[at:].encode())
        assert read[:at] + read[at + 1 :] == text
    assert decode("Zürich ".encode() + b"caf\xe9") == "Zürich café"
    assert decode(JAPANESE.encode()[:-1]) == JAPANESE[:-1] + "\ufffd"


def test_a_page_may_declare_its_encoding():
    page = '<meta charset="iso-8859-7"><p>Γέφυρα</p>'
    assert decode(page.encode("iso-8859-7"), is_html=True) == page
