"""Made format-1.tar.xz. It runs only on the commit that released that format, 0077480, from its tests/ folder.

The index is trained, and has a delta with a tombstone, its own scorers, uploads and cached LLM replies. Beside it are
the files that it was made from, and expected.json: what that release read from it.
"""

import json
import os
import shutil
import tarfile
import threading
from dataclasses import asdict
from pathlib import Path

import openpyxl
from conftest import ScriptedLLM, ids, ngm, towns, write_jsonl

from ngm_core import Index, browse, load_settings
from ngm_core.evaluation.refit import adopt
from ngm_core.matching.scorers import SHIPPED
from serve_app import changes

HOME = Path("/srv/format-1")
FILES = {
    "handbook.md": "# Handbook\n\n## Leave\n\n" + "Staff of the rope works get 25 days of leave. " * 60,
    "tools.txt": "The looms are driven by a program in Visual C++. The ledger is in C#.",
    "stock.csv": "item,count\nrope,7\nlamp,2\n",
    "hr/pay.csv": "id,text,source,date\n1,Pay is reviewed in April.,/srv/format-1/files/public/,2021-03-04\n",
}
GRAPH = {
    "entities": [{"name": name, "type": "place", "description": "By the LLM."} for name in ("kestrany", "olm")],
    "relations": [{"head": "kestrany", "tail": "olm", "description": "lies by"}],
}

records, questions = towns(60)
for name, text in FILES.items():
    (path := HOME / "files" / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
write_jsonl(HOME / "files" / "towns.jsonl", records)
write_jsonl(HOME / "files" / "memos.jsonl", [{"id": f"m{at}", "text": f"Memo {at}."} for at in range(80)])
book = openpyxl.Workbook()
book.active.append(["id", "text"])
book.active.append(["k1", "The kiln is fired on Mondays."])
book.save(HOME / "files" / "kilns.xlsx")

index = Index.create(HOME / "index.ngm")
index.add(HOME / "files")
changes.add_files(index, None, [("faq.csv", b"id,text\na,The canteen opens at noon.\nb,Parking is free.\n")])
changes.add_files(index, {"team": "red"}, [("plan.txt", b"The red team moves to Wexcombe.")])
changes.add_records(index, {"team": "red"}, [{"id": "goal", "text": "The red team sells kettles."}])
index.compact()
os.environ |= {"NGM_TRAINING__PAIRS": "2000", "NGM_TRAINING__BATCH_SIZE": "32"}
assert json.loads(ngm("train", "--index", index.path, "--json").stdout)["graph_signal"] == "gine"
adopt(index, SHIPPED)

with ScriptedLLM() as llm:
    threading.Thread(target=llm.serve_forever, daemon=True).start()
    llm.reply = lambda _: json.dumps(GRAPH)
    settings = load_settings(graph={"extractor": "llm"}, llm={"base_url": llm.url, "model": "scripted"})
    rivers = write_jsonl(HOME / "files" / "rivers.jsonl", [{"id": "olm", "text": "kestrany stands on the olm."}])
    Index.open(index.path, settings).add(rivers)
index.delete("m0")
assert len(index.info()["segments"]) == 2

view = index.published.view()
expected = {
    "llm_url": llm.url,
    "info": index.info(),
    "documents": [asdict(index.document(each.doc_id)) for each in browse.list_documents(view, 0, 1000)],
    "searches": {text: ids(index.search(text, 2)) for text, _, _ in questions[:20]},
}
(HOME / "expected.json").write_text(json.dumps(expected))
with tarfile.open("format-1.tar.xz", "w:xz") as archive:
    archive.add(HOME, ".")
shutil.rmtree(HOME)
