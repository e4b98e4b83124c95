import time

import pytest

from palmlock import clock as module
from palmlock.clock import SystemClock


def test_a_thread_posts_to_a_mailbox():
    clock = SystemClock()
    mailbox = clock.mailbox()
    assert mailbox.get(-1) is None
    worker = clock.spawn("sender", lambda: mailbox.put("letter"))
    assert mailbox.get(30) == "letter"
    worker.join(30)
    assert not worker.is_alive()


@pytest.fixture
def offline(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_kernel_is_synchronised", lambda: False)
    monkeypatch.setattr(module, "_TIMESYNCD_STAMP", tmp_path / "stamp")
    monkeypatch.setattr(module, "_RTC", tmp_path / "rtc")
    return tmp_path


@pytest.mark.parametrize(
    ("behind", "trusted"), [(0, True), (86_400, False), (time.time() - 300, False)], ids="abc"
)
def test_the_real_time_clock_is_trusted_only_when_it_kept_time(offline, behind, trusted):
    (offline / "rtc").write_text(f"{int(time.time() - behind)}\n")
    assert SystemClock().synchronised() is trusted


def test_a_clock_that_was_set_stays_trusted_when_the_network_goes(offline):
    clock = SystemClock()
    assert not clock.synchronised()
    (offline / "stamp").touch()
    assert clock.synchronised()
    (offline / "stamp").unlink()
    assert clock.synchronised()
