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


def test_variables_reach_every_depth_and_keep_text_as_text(monkeypatch):
    variables = {
        "NGM_API_KEY": "0123",
        "NGM_LLM__API_KEY": "true",
        "NGM_LLM__VLLM__DTYPE": "bfloat16",
        "NGM_DOCUMENTS__ID_COLUMN": "2020",
        "NGM_SERVING__MATCHER__MAX_REPLICAS": "3",
        "NGM_PRESETS__WIDE__MATCHING__BEAM_WIDTH": "9",
        "NGM_KEYS": '[{"key": "k", "read_only": true}]',
        "NGM_CHUNKING__MAX_CHARACTERS": "",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    settings = load_settings()
    assert (settings.api_key.get_secret_value(), settings.llm.api_key.get_secret_value()) == ("0123", "true")
    assert (settings.llm.vllm, settings.documents.id_column) == ({"dtype": "bfloat16"}, "2020")
    assert (settings.serving.matcher.max_replicas, resolve_presets(settings)["wide"].matching.beam_width) == (3, 9)
    assert settings.keys[0].read_only and "chunking" not in settings.model_fields_set
    assert Settings().api_key is None


def test_a_section_given_as_plain_text_is_an_error(monkeypatch):
    monkeypatch.setenv("NGM_LLM", "sesame")
    with pytest.raises(NgmError, match="llm") as caught:
        load_settings()
    assert "sesame" not in str(caught.value)
