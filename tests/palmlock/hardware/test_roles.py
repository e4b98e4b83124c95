import pytest

from palmlock.hardware.cameras.roles import assign_roles
from palmlock.hardware.faults import CameraFault
from palmlock.settings.loading import parse_settings

BY_PORT = {"ir": {"id": "i2c@88000"}, "visible": {"id": "i2c@80000"}}


def roles(models, **settings):
    ports = ("/base/axi/rp1/i2c@88000/cam", "/base/axi/rp1/i2c@80000/cam")
    attached = [
        {"Model": model, "Id": "/base/usb@0-1.2:1.0-1234:5678" if model == "webcam" else port}
        for model, port in zip(models.split(), ports, strict=False)
    ]
    return assign_roles(attached, parse_settings({"cameras": settings}).cameras)


@pytest.mark.parametrize(
    ("models", "settings", "expected"),
    [
        ("imx708_noir imx708", {}, {"ir": 0, "visible": 1}),
        ("imx708_wide imx708_wide_noir", {}, {"ir": 1, "visible": 0}),
        ("imx219 imx708_noir", {}, {"ir": 1, "visible": 0}),
        ("imx219 imx219", BY_PORT, {"ir": 0, "visible": 1}),
        ("imx219 imx219", {"ir": {"id": "I2C@80000"}}, {"ir": 1, "visible": 0}),
        ("imx296 imx219", {"ir": {"model": "IMX21*"}}, {"ir": 1, "visible": 0}),
        ("imx219 webcam", {}, {"ir": 0, "visible": 1}),
        ("imx708 imx708_noir", {"layout": "single"}, {"ir": 1}),
    ],
)
def test_roles_follow_model_and_id(models, settings, expected):
    assert roles(models, **settings) == expected


@pytest.mark.parametrize(
    ("models", "settings", "name"),
    [
        ("", {}, "ir_camera_missing"),
        ("imx708", {}, "ir_camera_missing"),
        ("webcam", {"layout": "single"}, "ir_camera_missing"),
        ("imx708_noir", {}, "visible_camera_missing"),
        ("imx219 imx219", {}, "ir_camera_missing"),
        ("imx708 imx708_noir", BY_PORT, "ir_camera_swapped"),
    ],
)
def test_a_role_is_never_guessed(models, settings, name):
    with pytest.raises(CameraFault) as raised:
        roles(models, **settings)
    assert raised.value.name == name
