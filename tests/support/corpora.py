"""Documents and questions for tests, and ways to save them."""

import json
import random

from tests.support.places import ROOT

EXAMPLES = ROOT / "examples" / "corpus"
TWO_HOPS = "In which city was the designer of the Clifton Suspension Bridge born?"
SMALL_READER = "google/flan-t5-small"


def towns(count, seed=0):
    """Records about made-up firms and towns, and two-hop questions: (text, gold ids, answer)."""
    rng = random.Random(seed)
    syllables = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]
    names = iter(dict.fromkeys("".join(rng.choices(syllables, k=4)).title() for _ in range(count * 5)))
    goods = ["clocks", "rope", "glass", "paper", "bicycles", "lamps", "boots", "kettles"]
    records, questions = [], []
    for number in range(count):
        firm, town, river = f"{next(names)} Works", next(names), next(names)
        founded = f"{firm} makes {rng.choice(goods)}. The firm was founded in {town} in {1800 + number}."
        lies = f"{town} is a market town with {rng.randint(2, 90)} inns. It stands on the river {river}."
        records.append({"id": f"firm{number}", "title": firm, "text": founded, "year": 1800 + number})
        records.append({"id": f"town{number}", "title": town, "text": lies})
        questions.append(
            (f"Which river runs through the town where {firm} was founded?", [f"firm{number}", f"town{number}"], river)
        )
    return records, questions


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_beir(folder, records, questions):
    (folder / "qrels").mkdir(parents=True)
    write_jsonl(folder / "corpus.jsonl", records)
    queries = [
        {"_id": f"q{at}", "text": text, "metadata": {"answers": [answer]}}
        for at, (text, _, answer) in enumerate(questions)
    ]
    write_jsonl(folder / "queries.jsonl", queries)
    rows = [f"q{at}\t{document}\t1\n" for at, (_, gold, _) in enumerate(questions) for document in gold]
    (folder / "qrels" / "dev.tsv").write_text("query-id\tcorpus-id\tscore\n" + "".join(rows))
    return folder


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def records_of_set(folder):
    """Not as a file: its path would be part of each document's key, and the keys' order breaks ties."""
    return [json.loads(line) for line in (folder / "corpus.jsonl").read_text(encoding="utf-8").splitlines()]
