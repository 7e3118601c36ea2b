"""A file of triples, kept apart from the documents that it describes."""

import json
from pathlib import Path

from ngm_core.documents.records.json_files import json_lines
from ngm_core.errors import InputError
from ngm_core.text.decoding import decode


def read_triples(path: Path) -> dict[str, str]:
    """Each line has a document's `id` (or `_id`) and its `triples`. Returns those as JSON, by id."""
    if not path.is_file():
        raise InputError(f"The triples file {path} does not exist. Restore it, or set graph.triples to another.")
    found: dict[str, list[object]] = {}
    for number, record in json_lines(decode(path.read_bytes()), lambda line: f"{path}, line {line}"):
        if (
            not isinstance(record, dict)
            or not isinstance(record.get("triples"), list)
            or not record.keys() & {"id", "_id"}
        ):
            raise InputError(f'{path}, line {number}: expected "id" and a list of "triples". Fix or remove that line.')
        found.setdefault(str(record.get("id", record.get("_id"))), []).extend(record["triples"])
    return {document: json.dumps(triples) for document, triples in found.items()}
