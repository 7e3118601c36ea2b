"""Indexing time for each format, on a small and a large file, as a ratio to another checkout's.

    python benchmarks/formats.py DATASET [--against OTHER_CHECKOUT] [--only pdf ...]

The files are made from the passages of DATASET, a folder in BEIR layout, with headings and tables among them. A time
is that of a whole process, and the best of its rounds. The other checkout's dependencies must be installed too.
"""

import argparse
import json
import shutil
import tempfile
from functools import partial
from pathlib import Path

from sample_files import WRITERS, sections_of, write_scan
from timing import HERE, run_with, seconds

INDEX = "import sys; from ngm_core import Index; print(Index.create(sys.argv[1]).add(sys.argv[2]).chunks)"
SIZES = {"small": (2, 5), "large": (200, 2)}  # sections, rounds
NEWER_FORMATS = {"odt", "rtf", "ipynb", "py", "mbox"}  # which 0.1.0 does not read
SCANNED_SECTIONS = 10


def index_seconds(checkout, file):
    index = file.with_suffix(".ngm")
    took = seconds(partial(run_with, checkout, INDEX, index, file))
    shutil.rmtree(index)
    return took


def time_ocr(folder, texts):
    from ngm_core.documents.pdf.reader import read_pdf

    pages = write_scan(scan := folder / "scan.pdf", sections_of(texts, SCANNED_SECTIONS))
    took = [seconds(partial(read_pdf, scan.read_bytes())) for _ in range(2)]
    print(f"\nOCR: {pages / min(took):.2f} pages a second, on {pages} pages")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--against", type=Path, help="another checkout, to run beside this one")
    parser.add_argument("--only", nargs="+", default=[*WRITERS, "ocr"], help="formats, or ocr")
    arguments = parser.parse_args()
    lines = (arguments.dataset / "corpus.jsonl").read_bytes().splitlines()
    texts = [json.loads(line) for line in lines]
    print("| Format | Size | Seconds | Other checkout | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for suffix in filter(WRITERS.get, arguments.only):
            checkouts = [HERE, *([arguments.against] if arguments.against and suffix not in NEWER_FORMATS else [])]
            for size, (sections, rounds) in SIZES.items():
                WRITERS[suffix](file := Path(scratch, f"{size}.{suffix}"), sections_of(texts, sections))
                times = [[index_seconds(checkout, file) for checkout in checkouts] for _ in range(rounds)]
                own, *other = map(min, zip(*times, strict=True))
                beside = f"{other[0]:.2f} | {own / other[0]:.2f}" if other else " | "
                print(f"| {suffix} | {size} | {own:.2f} | {beside} |", flush=True)
        if "ocr" in arguments.only:
            time_ocr(Path(scratch), texts)


if __name__ == "__main__":
    main()
