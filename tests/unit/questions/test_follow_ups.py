import pytest

from ngm_core.questions.follow_ups import standalone
from ngm_core.questions.request import Turn


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (
            ["Who designed the Menai Bridge?", "Thomas Telford [1]", "Where was he born?"],
            "Where was Thomas Telford born?",
        ),
        (["Who designed the Menai Bridge?", "Thomas Telford", "what is its span"], "what is Menai Bridge's span"),
        (
            ["When was Gustave Eiffel born?", "1832", "Where did he die?", "Paris", "Who outcome him?"],
            "Who outcome Gustave Eiffel?",
        ),
        (["Who built the Menai Bridge?", "Telford", "Did Brunel finish his bridge?"], "Did Brunel finish his bridge?"),
        (
            ["what does metformin treat", "diabetes", "side effects?"],
            "side effects? (what does metformin treat diabetes)",
        ),
    ],
)
def test_follow_ups_by_rule(turns, expected):
    history = [Turn(role=("user", "assistant")[at % 2], content=text) for at, text in enumerate(turns[:-1])]
    assert standalone(turns[-1], history) == expected
