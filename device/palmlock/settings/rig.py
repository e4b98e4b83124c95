"""How the cameras, lights and pins are fitted. The defaults describe the filtered two-camera Pi 5."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import asdict

from palmlock.settings.section import Section, within

Pin = Annotated[int, within(2, 27)]
InputSetting = Literal["enrol_button", "exit_button", "door_contact", "tamper_switch", "fire_input"]
Side = Annotated[int, Meta(ge=64, le=1920, multiple_of=2)]
ColourGain = Annotated[float, Meta(gt=0, le=8)]

LONGEST_PRESET_US, MOST_GAIN = 16_000, 16

# Before any software runs, the Pi pulls these pins up and the rest down.
PULLED_UP_AT_BOOT = range(2, 9)
_SERIAL_CONSOLE = (14, 15)


def _not_active_low(active_high: bool) -> bool:
    if not active_high:
        raise ValueError(
            "a relay board that switches on a low level releases the lock at each reboot and halt, when "
            "3.3 V drops and 5 V stays. With the power off, fit a board that switches on a high level "
            "(or move its H/L jumper to H), wire its input to GPIO 17 with 10 kΩ to GND, and remove "
            "the resistor to 3.3 V. Then set relay = 17 and delete this line"
        )
    return active_high


def _not_on_the_serial_console(pin: int | None) -> int | None:
    if pin in _SERIAL_CONSOLE:
        raise ValueError(f"GPIO {pin} is the serial console, which switches it during boot")
    return pin


class CameraSettings(Section, frozen=True):
    model: Annotated[
        str,
        Meta(max_length=100),
        "The camera's model, as `rpicam-hello --list-cameras` shows it; `*` matches any text.",
    ] = "*"
    id: Annotated[
        str,
        Meta(max_length=200),
        "Part of the camera's id, such as `i2c@88000`, to tell two cameras of one model apart.",
    ] = ""
    size: Annotated[tuple[Side, Side], "Width and height of the frames, in pixels."] = (640, 480)
    exposure_us: Annotated[
        int,
        within(100, LONGEST_PRESET_US),
        "The exposure that each presentation starts from, in microseconds.",
    ] = 4000
    gain: Annotated[float, within(1, MOST_GAIN), "The analogue gain that goes with that exposure."] = 12.0
    focus: Annotated[
        float, within(0, 35), "Lens position in dioptres (1 / metres); unused with a fixed lens."
    ] = 5.0


class InfraredCameraSettings(CameraSettings, frozen=True):
    glow: Annotated[
        Annotated[float, within(0, 255)] | None,
        "Grey levels that the infrared LEDs add to the empty scene; `calibrate` writes it. "
        "Pulses that add nothing are a fault, unless this is 0.",
    ] = None


class VisibleCameraSettings(CameraSettings, frozen=True):
    colour_gains: Annotated[
        tuple[ColourGain, ColourGain],
        "Fixed white balance: the red and blue gains.",
    ] = (2.0, 1.8)


class CamerasSettings(Section, frozen=True):
    layout: Annotated[
        Literal["filtered", "unfiltered", "alternating", "single"],
        "`filtered`: two cameras, the infrared one blind to visible light. `unfiltered`: two "
        "cameras, lights in turn. `alternating`: one unfiltered NoIR camera, set in `[cameras.ir]`, under "
        "both lights in turn. `single`: infrared alone, which cannot tell a print from a palm.",
    ] = "filtered"
    offset: Annotated[
        tuple[float, float, float, float, float, float] | None,
        "Where the visible camera sits against the infrared one; `calibrate` writes it.",
    ] = None
    ir: InfraredCameraSettings = InfraredCameraSettings()
    visible: VisibleCameraSettings = VisibleCameraSettings()

    @property
    def bands(self) -> tuple[Literal["ir", "visible"], ...]:
        return ("ir",) if self.layout == "single" else ("ir", "visible")

    @property
    def fitted(self) -> tuple[Literal["ir", "visible"], ...]:
        """The bands that have a camera of their own."""
        return ("ir",) if self.layout == "alternating" else self.bands


class LightsSettings(Section, frozen=True):
    watch_interval: Annotated[
        float, within(0.05, 1), "The least time between the infrared pulses that look for a hand, in seconds."
    ] = 0.05
    max_on_seconds: Annotated[
        float, within(0.3, 1), "A light that has been on this long is switched off, whatever happens."
    ] = 0.5
    max_ir_duty: Annotated[
        float, within(0.1, 0.6), "The largest share of the time that the infrared LEDs may be on."
    ] = 0.5


class PinsSettings(Section, frozen=True):
    """BCM numbers, not positions on the header."""

    relay: Annotated[Pin, _not_on_the_serial_console, "High energises the relay, which unlocks."] = 17
    relay_active_high: Annotated[
        bool, _not_active_low, "Must be true: a board that switches on a low level unlocks at each reboot."
    ] = True
    ir_light: Annotated[Pin, _not_on_the_serial_console, "High switches the infrared LEDs on."] = 27
    white_light: Annotated[Pin, "High switches the white LEDs on."] = 22
    status_led: Annotated[Pin, "High lights the status LED."] = 23
    buzzer: Annotated[Pin, "High sounds an active buzzer."] = 24
    enrol_button: Annotated[Pin, "A normally open button to ground."] = 5
    exit_button: Annotated[Pin | None, "A normally open button to ground, if fitted."] = None
    door_contact: Annotated[Pin | None, "Closed to ground while the door is shut, if fitted."] = None
    tamper_switch: Annotated[Pin | None, "Closed to ground while the case is shut, if fitted."] = None
    fire_input: Annotated[
        Pin | None, "Closed to ground while there is no fire alarm, if fitted. It is only logged."
    ] = None
    alarm_output: Annotated[
        Pin | None,
        _not_on_the_serial_console,
        "High while the door is forced or held open, or the case is open, if fitted.",
    ] = None
    inverted: Annotated[
        tuple[InputSetting, ...],
        "Inputs that are wired the other way round, such as a normally closed exit sensor.",
    ] = ()
    debounce_seconds: Annotated[
        float, within(0.01, 0.2), "How long an input must hold a level before it counts."
    ] = 0.03

    def check_together(self) -> None:
        users: dict[int, str] = {}
        for name, pin in asdict(self).items():
            if type(pin) is int and users.setdefault(pin, name) != name:
                raise ValueError(f"GPIO {pin} is used twice: by {users[pin]} and by {name}")
        for name in self.inverted:
            if getattr(self, name) is None:
                raise ValueError(f"inverted names {name}, which has no pin")
        risks = {
            "relay": "open the door",
            "ir_light": "leave the infrared on",
            "alarm_output": "sound the alarm",
        }
        for name, risk in risks.items():
            if (pin := getattr(self, name)) in PULLED_UP_AT_BOOT:
                raise ValueError(
                    f"{name}: GPIO {pin} is pulled up during boot, which could {risk}; use GPIO 9 to 27"
                )

    def outputs(self) -> list[int]:
        """Each output pin, the relay first. Low switches every one of them off."""
        pins = (self.relay, self.ir_light, self.white_light, self.status_led, self.buzzer, self.alarm_output)
        return [pin for pin in pins if pin is not None]

    def grounded_when_active(self, name: InputSetting) -> bool:
        """A button closes when pressed. A switch opens when tripped, so that a cut wire raises the alarm."""
        return name.endswith("_button") != (name in self.inverted)


class RigSettings(Section, frozen=True):
    cameras: CamerasSettings = CamerasSettings()
    lights: LightsSettings = LightsSettings()
    pins: PinsSettings = PinsSettings()
