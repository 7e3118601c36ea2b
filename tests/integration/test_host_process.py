"""The library leaves the process that it runs in as it found it, and prints nothing."""

import os
import subprocess
import sys

from tests.support.corpora import SMALL_READER, write

HOST = """
import csv, gc, logging, os, random, signal, sys, warnings
import numpy

def state():
    root = logging.root
    process = dict(os.environ), os.getcwd(), gc.get_threshold(), csv.field_size_limit(), signal.getsignal(signal.SIGINT)
    return process, root.level, list(root.handlers), root.manager.disable, numpy.geterr(), random.getstate()

before = state()
from ngm_core import Index, load_settings
from ngm_jobs.engines import engine_for

index = Index.create("a.ngm", load_settings(llm={"model": sys.argv[1]}))
with engine_for("local", 0) as engine:
    index.add(["long.csv", {"text": "Gustave Eiffel was born in Dijon."}], engine=engine)
index.search("Where was Eiffel born?")
logging.getLogger("ngm_core.store").warning("Nobody has asked to see this.")
assert state() == before and "torch" not in sys.modules

# What these do to a process as they are imported is their own affair.
import ot, torch._dynamo, transformers, huggingface_hub.constants as hub
from transformers import AutoModelForSeq2SeqLM

def models_state():
    logs = transformers.logging
    hub_state = hub.HF_HUB_DISABLE_TELEMETRY, huggingface_hub.utils.are_progress_bars_disabled()
    return state(), logs.get_verbosity(), logs.is_progress_bar_enabled(), hub_state, torch.get_rng_state().tolist()

import huggingface_hub.utils
before = models_state()
assert index.ask("Where was Gustave Eiffel born?", coverage=True).text == "Dijon"
assert models_state() == before
"""


def test_indexing_searching_and_asking_change_nothing(tmp_path):
    write(tmp_path / "long.csv", "id,text\n1," + "word " * 30_000)
    variables = {name: value for name, value in os.environ.items() if "_DISABLE_" not in name or "XET" in name}
    done = subprocess.run(
        [sys.executable, "-c", HOST, SMALL_READER], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
