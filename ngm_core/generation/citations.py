"""Ties an answer to sentences of its context. A citation is always one of those sentences."""

import regex

from ngm_core.generation.context import PromptContext, Sentence
from ngm_core.records import Citation, Passage
from ngm_core.text.markers import CITATION_MARKER, without_markers
from ngm_core.text.words import terms


def cite(answer: str, context: PromptContext, wrote_markers: bool) -> tuple[str, list[Citation]]:
    """The answer, less any marker for a passage that the model never saw, and its citations."""
    seen = {sentence.passage for sentence in context.sentences}
    numbers: list[int] = []

    def check(marker: regex.Match[str]) -> str:
        valid = [number for number in map(int, marker[1].split(",")) if number in seen]
        numbers.extend(valid)
        return marker[0].partition("[")[0] + "".join(f"[{number}]" for number in valid) if valid else ""

    if wrote_markers:
        answer = CITATION_MARKER.sub(check, answer).strip()
    stated = set(terms(without_markers(answer)))
    if not numbers:
        numbers = _attribute(stated, context)
    chains = (context.passages[number - 1].why.chain for number in numbers)
    links = {term for chain in chains for hop in chain for term in terms(hop.via or "")}
    cited = []
    for number in dict.fromkeys(numbers):
        sentence = _support(stated, links, [each for each in context.sentences if each.passage == number])
        cited.append(citation(sentence, context.passages))
    return answer, cited


def citation(sentence: Sentence, passages: list[Passage]) -> Citation:
    passage = passages[sentence.passage - 1]
    return Citation(
        passage=sentence.passage,
        doc_id=passage.doc_id,
        title=passage.title,
        text=sentence.text,
        start=sentence.start,
        end=sentence.end,
        url=passage.url,
    )


def _support(stated: set[int], links: set[int], sentences: list[Sentence]) -> Sentence:
    """The sentence that states the answer or, in an earlier hop, the one that names the link."""
    return max(sentences, key=lambda each: (len(stated & each.terms), len(links & each.terms), each.value))


def _attribute(stated: set[int], context: PromptContext) -> list[int]:
    """For a model that does not cite: the passage that holds the answer, and the rest of the likeliest chain through
    it. A yes or a no is in no passage, and rests on the likeliest chain."""
    numbers = {context.passages[each.passage - 1].chunk_id: each.passage for each in context.sentences}
    holder = context.passages[_support(stated, set(), context.sentences).passage - 1]
    chains = [
        [hop.chunk_id for hop in passage.why.chain] for passage in context.passages if passage.score >= holder.score / 2
    ]
    longest = max((chain for chain in chains if holder.chunk_id in chain), key=len)
    return [numbers[chunk] for chunk in longest if chunk in numbers]
