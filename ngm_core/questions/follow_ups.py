"""Makes a follow-up question stand alone, by rule."""

import regex

from ngm_core.graph.names import name_spans
from ngm_core.questions.lookalikes import without_preface
from ngm_core.questions.request import Turn
from ngm_core.records import NOT_FOUND
from ngm_core.text.markers import without_markers
from ngm_core.text.words import terms

_POINTER = regex.compile(
    r"(?<!\b(?:is|are|was|were) (?=there))\b(?:(?P<owner>his|its|their)|he|she|him|her|it|they|them|there"
    r"|(?:that|this|those|these)(?= \w+\W*$|\W*$))\b(?! (?:is|are|was|were) \w)(?<!\b(?-i:IT))",
    regex.IGNORECASE,
)
_PERSON = {"he", "she", "him", "her", "his"}
_ASKS_FOR = {"who": _PERSON | {"they", "them", "their"}, "where": {"there"}}
_CONTINUES = regex.compile(r"\s*(?:and|what about|how about)\b", regex.IGNORECASE)
_SHORT_ANSWER_WORDS, _SELF_CONTAINED_TERMS, _MAX_CARRIED = 8, 3, 300


def standalone(question: str, history: list[Turn]) -> str:
    """A question that needs no history is returned as it is."""
    asked = answered = ""
    for turn in history:
        if turn.role == "user":
            asked, answered = _resolve(turn.content, asked, answered), ""
        else:
            answered = without_markers(without_preface(turn.content).partition("\n\n")[0]).strip(" .")
    return _resolve(question, asked, "" if NOT_FOUND.startswith(answered) else answered)


def _resolve(question: str, asked: str, answered: str) -> str:
    if not asked:
        return question
    pointer, own = _POINTER.search(question), name_spans(question)
    if pointer and not (own and own[0][0] < pointer.start()) and (meant := _meant(pointer[0].lower(), asked, answered)):
        if pointer[0].lower() == "there":
            meant = f"in {meant}"
        elif pointer["owner"]:
            meant = f"{meant}'s"
        return question[: pointer.start()] + meant + question[pointer.end() :]
    if _CONTINUES.match(question) or (not own and (pointer or len(terms(question)) < _SELF_CONTAINED_TERMS)):
        return f"{question} ({asked[:_MAX_CARRIED]} {answered[:_MAX_CARRIED]}".rstrip() + ")"
    return question


def _meant(pointer: str, asked: str, answered: str) -> str:
    """The last answer, if it is a name of the kind pointed at; else the name that the last question was about."""
    in_answer, in_question = ([text[start:end] for start, end in name_spans(text)] for text in (answered, asked))
    if (
        answered[:1].isupper()
        and len(answered.split()) <= _SHORT_ANSWER_WORDS
        and answered.lower() not in ("yes", "no")
    ):
        in_answer = [answered]
    in_answer = [name for name in in_answer if name not in asked]
    words = set(regex.findall(r"\w+", asked.lower()))
    kind = next((kind for kind in _ASKS_FOR if kind in words), None)
    wants_answer = pointer in _ASKS_FOR[kind] if kind else bool(words & {"which", "what"}) and pointer not in _PERSON
    return next(iter(in_answer + in_question if wants_answer else in_question[::-1] + in_answer), "")
