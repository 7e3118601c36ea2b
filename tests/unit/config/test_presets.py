from ngm_core import load_settings
from ngm_core.config.presets import resolve_presets


def test_a_preset_extends_another():
    settings = load_settings(presets={"mine": {"extends": "dense", "coverage": {"method": "facility"}}})
    mine = resolve_presets(settings)["mine"]
    assert (mine.matching.pool, mine.coverage.method) == ("dense", "facility")


def test_changing_a_built_in_preset_keeps_the_rest_of_it():
    presets = resolve_presets(load_settings(presets={"thorough": {"matching": {"beam_width": 3}}}))
    assert (presets["thorough"].matching.beam_width, presets["thorough"].matching.review) == (3, True)
