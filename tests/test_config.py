import pytest

from ngm_core import NgmError, load_settings
from ngm_core.presets import resolve_presets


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


def test_a_preset_extends_another():
    settings = load_settings(presets={"mine": {"extends": "dense", "coverage": {"method": "facility"}}})
    mine = resolve_presets(settings)["mine"]
    assert (mine.matching.pool, mine.coverage.method) == ("dense", "facility")
