import pytest

from ngm_core import NgmError, Settings, load_settings
from ngm_core.config.presets import resolve_presets


def test_arguments_over_variables_over_the_file(tmp_path, monkeypatch):
    file = tmp_path / "ngm.toml"
    file.write_text("[matching]\nbeam_width = 2\nmax_chain = 2\ntop_nodes = 2\n", encoding="utf-8-sig")
    monkeypatch.setenv("NGM_MATCHING__MAX_CHAIN", "3")
    monkeypatch.setenv("NGM_MATCHING__TOP_NODES", "3")
    matching = load_settings(file, matching={"top_nodes": 4}).matching
    assert (matching.beam_width, matching.max_chain, matching.top_nodes) == (2, 3, 4)


def test_unknown_keys_are_errors(monkeypatch):
    with pytest.raises(NgmError, match=r"preset 'mine', matching\.beem: unknown key"):
        resolve_presets(load_settings(presets={"mine": {"matching": {"beem": 1}}}))
    monkeypatch.setenv("NGM_APIKEY", "sesame")
    with pytest.raises(NgmError, match="apikey: unknown key") as caught:
        load_settings()
    assert "sesame" not in str(caught.value)


def test_the_variables_that_kubernetes_adds_are_passed_over(monkeypatch):
    for name in ("PORT", "SERVICE_HOST", "SERVE_SVC_PORT", "SERVE_SVC_PORT_8000_TCP_ADDR", "LLM_PORT", "VERSION"):
        monkeypatch.setenv(f"NGM_{name}", "tcp://192.0.2.1:8000")
    assert load_settings() == Settings()


@pytest.mark.parametrize("name", ["NGM_LLM_MODEL", "NGM_LLM__MODLE", "NGM_LMM__MODEL", "NGM_API_KEYS", "NGM_CONFG"])
def test_a_slip_in_a_variable_is_an_error(monkeypatch, name):
    monkeypatch.setenv(name, "x")
    with pytest.raises(NgmError, match="unknown key"):
        load_settings()
