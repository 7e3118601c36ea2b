"""Evidence found in real Markdown, HTML and PDF: Debian's docker-doc, postgresql-doc-15 and r-doc-pdf.

    python benchmarks/manuals.py [--share /usr/share] [--against OTHER_CHECKOUT] [--indexes FOLDER]

The questions in questions/ are model-labelled. Each was written for a passage drawn at random from the files, as other
tools read them, and quotes a few words of it as its evidence.
"""

import argparse
import json
from pathlib import Path
from types import SimpleNamespace

from timing import HERE, run_with

from ngm_core.evaluation.metrics import evidence_found
from ngm_core.questions.labels import GoldEvidence

CORPORA = {
    "markdown": ("doc/docker-doc", ["**/*.md", "**/*.md.gz"]),
    "html": ("doc/postgresql-doc-15/html", ["*.html"]),
    "pdf": ("R/doc/manual", [f"R-{name}.pdf" for name in ("intro", "admin", "data", "FAQ", "lang")]),
}
SEARCH = """
import json, sys
from ngm_core import Index
path, sources, questions = sys.argv[1], json.loads(sys.argv[2]), json.loads(sys.argv[3])
index = Index.create(path, exist_ok=True)
index.add(sources)
found = [[{"doc_id": p.doc_id, "text": p.text} for p in index.search(each).passages] for each in questions]
print(json.dumps({"chunks": index.info()["chunks"], "found": found}))
"""


def score(folder, questions, found, k):
    shares = []
    for question, passages in zip(questions, found, strict=True):
        gold = GoldEvidence(str(folder / question["file"]), [question["evidence"]])
        shares.append(evidence_found([SimpleNamespace(**each) for each in passages], [gold], k))
    return f"{100 * sum(shares) / len(shares):.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--share", type=Path, default=Path("/usr/share"), help="where the packages are unpacked")
    parser.add_argument("--against", type=Path, help="another checkout, to run beside this one")
    parser.add_argument("--indexes", type=Path, default=Path("build/manuals"), help="where the indexes are kept")
    arguments = parser.parse_args()
    checkouts = {"this": HERE} | ({"other": arguments.against} if arguments.against else {})
    print("| Corpus | Questions | Checkout | Chunks | evidence@1 | evidence@5 |\n|---|---|---|---|---|---|")
    for name, (below, patterns) in CORPORA.items():
        folder = (arguments.share / below).resolve()
        lines = (HERE / f"benchmarks/questions/{name}.jsonl").read_text().splitlines()
        questions = list(map(json.loads, lines))
        sources = json.dumps([str(folder / pattern) for pattern in patterns])
        asked = json.dumps([each["question"] for each in questions])
        for label, checkout in checkouts.items():
            result = json.loads(run_with(checkout, SEARCH, arguments.indexes / f"{name}-{label}.ngm", sources, asked))
            scores = [score(folder, questions, result["found"], k) for k in (1, 5)]
            print("|", " | ".join(map(str, [name, len(questions), label, result["chunks"], *scores])), "|", flush=True)


if __name__ == "__main__":
    main()
