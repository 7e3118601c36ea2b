import os

from ngm_core.models.onnx_models import start_session


def test_the_runtime_starts_with_its_telemetry_off(monkeypatch):
    monkeypatch.setattr("onnxruntime.InferenceSession", lambda *_: os.environ.get("ORT_DISABLE_TELEMETRY"))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    assert start_session(b"") == "1" and "ORT_DISABLE_TELEMETRY" not in os.environ
