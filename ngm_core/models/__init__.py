"""The embedder and the language-model back ends."""

import os

# Both libraries report usage to their makers unless told not to before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
