import pytest

from long.response_times import calls, commands, pages


@pytest.mark.parametrize("front", [commands, pages, calls])
def test_the_long_run_has_every_command_page_and_call_and_would_miss_one(front, monkeypatch):
    assert front.left_out() == []
    monkeypatch.setattr(front, "AT_A_SITE", [])
    assert any("site" in name for name in front.left_out())
