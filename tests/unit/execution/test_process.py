import os

from ngm_core.execution.process import temporary_environment, unset


def test_overlapping_blocks_keep_a_variable_until_the_last_ends(monkeypatch):
    monkeypatch.delenv("QUIET", raising=False)
    first = temporary_environment(unset({"QUIET": "1"}))
    first.__enter__()
    with temporary_environment(unset({"QUIET": "1"})):
        first.__exit__(None, None, None)
        assert os.environ["QUIET"] == "1"
    assert "QUIET" not in os.environ


def test_the_users_own_value_wins(monkeypatch):
    monkeypatch.setenv("QUIET", "0")
    with temporary_environment(unset({"QUIET": "1"})):
        assert os.environ["QUIET"] == "0"
