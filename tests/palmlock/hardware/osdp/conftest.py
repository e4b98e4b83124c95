import pytest

from palmlock.hardware.osdp.line import SerialLine
from palmlock.settings.osdp import OsdpSettings
from support.osdp_bus import ADDRESS, cable  # noqa: F401


@pytest.fixture
def settings(cable):  # noqa: F811
    return OsdpSettings(device=str(cable.device), address=ADDRESS)


@pytest.fixture
def line(settings):
    line = SerialLine(settings)
    yield line
    line.close()
