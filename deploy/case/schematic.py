"""Draws the door's wiring: python schematic.py FILE.svg. The pins are those of the files in config/."""

import sys

import schemdraw
from schemdraw import elements as e

schemdraw.use("svg")
schemdraw.svgconfig.useBatik = True  # so that labels sit alike in every viewer
schemdraw.config(unit=2, fontsize=11, lw=1.3, bgcolor="white", margin=0.5)

# Each setting's BCM number and position on the header.
PINS = {
    "relay": (17, 11),
    "ir_light": (27, 13),
    "white_light": (22, 15),
    "status_led": (23, 16),
    "buzzer": (24, 18),
    "enrol_button": (5, 29),
    "exit_button": (6, 31),
    "door_contact": (16, 36),
    "tamper_switch": (26, 37),
    "fire_input": (13, 33),
    "alarm_output": (12, 32),
}


def pin(x: float, y: float, setting: str) -> e.Element:
    gpio, header = PINS[setting]
    return e.Dot(open=True).at((x, y)).right().label(f"{setting}\nGPIO {gpio} [{header}]", loc="left")


def heading(x: float, y: float, text: str) -> None:
    e.Label().at((x, y)).right().label(text, halign="left", fontsize=13, color="#0072b2")


def pull_down() -> None:
    node = e.Dot()
    e.Resistor().down().label("10 kΩ", loc="top")
    e.Ground()
    e.Line().at(node.center).right(1.2)


def low_side_switch(x: float, y: float, setting: str) -> None:
    """Leaves the pen on the drain."""
    pin(x, y, setting)
    e.Resistor().right().label("100 Ω")
    pull_down()
    fet = e.NMos().right().anchor("gate").label("AO3400A", loc="right")
    e.Ground().at(fet.source)
    e.Line().at(fet.drain).up(0.01)


def light(x: float, y: float, setting: str, leds: str, resistor: str, strings: int) -> None:
    low_side_switch(x, y, setting)
    string = [e.LED().up().reverse().label(leds, loc="top"), e.Resistor().up().label(resistor, loc="top")]
    e.Vdd().label("+12 V lights, fused at 0.5 A")
    e.Label().at(string[0].end).right().label(
        f"{strings} such strings,\nside by side", halign="left", ofst=(0.7, 0)
    )


def signals(x: float, y: float) -> None:
    low_side_switch(x, y, "buzzer")
    e.RBox().up().label("active buzzer", loc="top")
    e.Vdd().label("+5 V [2]")
    pin(x, y + 5.5, "status_led")
    e.Resistor().right().label("330 Ω")
    e.LED().right().label("status", loc="bottom")
    e.Ground()


def relay_module(height: float) -> e.Element:
    pins = [
        e.IcPin("IN", side="left"),
        e.IcPin("VCC", side="top"),
        e.IcPin("GND", side="bottom"),
        *(e.IcPin(name, side="right") for name in ("NC", "NO", "COM")),
    ]
    relay = (
        e.Ic(pins=pins, size=(3.8, height))
        .right()
        .anchor("IN")
        .label("relay,\non when\nIN is high", ofst=(-0.1, height / 6))
    )
    e.Vdd().at(relay.VCC).label("+5 V [2]")
    e.Ground().at(relay.GND)
    return relay


def lock(x: float, y: float) -> None:
    pin(x, y, "relay")
    e.Line().right(1)
    pull_down()
    relay = relay_module(6)
    e.Fuse().at(relay.COM).right().label("1 A", loc="bottom")
    e.Line().right(1.5)
    e.Vdd().label("+12 V, the lock's own supply")

    e.Line().at(relay.NO).right(4)
    e.Dot()
    strike = e.Inductor2().right(2.5).label("strike", loc="bottom")
    e.Dot()
    e.Line().right(2.4)
    lock_return = e.Dot(open=True).label("its 0 V", loc="right")
    e.Line().at(strike.start).up(1.1)
    e.Diode().right(2.5).reverse().label("1N4004, at the lock")
    e.Line().down(1.1)

    e.Line().at(relay.NC).right(0.1)
    for name in ("exit button", "break glass", "fire alarm"):
        e.Switch(nc=True).right(2.2).label(name, loc="bottom")
    e.Inductor2().right(2.2).label("or maglock", loc="bottom")
    e.Line().toy(lock_return.center)


def inputs(x: float, y: float) -> None:
    buttons = {"enrol_button": "enrol, indoors", "exit_button": "exit, optional"}
    contacts = {
        "door_contact": "door shut, optional",
        "tamper_switch": "case shut, optional",
        "fire_input": "no fire alarm, optional",
    }
    for row, (setting, name) in enumerate((buttons | contacts).items()):
        pin(x, y - 1.7 * row, setting)
        (e.Button() if setting in buttons else e.Switch(nc=True)).right(4).label(name, ofst=0.25)
        e.Ground()


def alarm(x: float, y: float) -> None:
    pin(x, y, "alarm_output")
    e.Line().right(1)
    pull_down()
    relay = relay_module(4.5)
    e.Line().at(relay.COM).right(1)
    e.Dot(open=True)
    e.Line().at(relay.NO).right(1)
    e.Dot(open=True).label("to a siren or\nan alarm panel", loc="right", ofst=(0.2, 0.6))


def osdp(x: float, y: float) -> None:
    def device(name: str, left: tuple[str, ...], right: tuple[str, ...]) -> e.Element:
        pins = [e.IcPin(n, side="left", anchorname=f"{n}_in") for n in left]
        pins += [e.IcPin(n, side="right", anchorname=f"{n}_out") for n in right]
        return e.Ic(pins=pins, size=(4.4, 3.6)).right().anchor(f"{left[len(left) // 2]}_in").label(name)

    wires = ("GND", "B", "A")
    e.Dot(open=True).at((x, y)).right().label("the Pi's\nUSB port", loc="left")
    adapter = device("RS-485\nadapter", ("USB",), wires)
    e.Line().at(adapter.B_out).right(1.6)
    reader = device("reader or\npanel, with its\nown supply", wires, ())
    e.Line().at(adapter.A_out).to(reader.A_in).label("A and B are a twisted pair", ofst=0.75)
    e.Line().at(adapter.GND_out).to(reader.GND_in)


with schemdraw.Drawing(file=sys.argv[1], show=False):
    heading(-2, 6.9, "Infrared light")
    light(0, 0, "ir_light", "6 infrared LEDs\nin series", "82 Ω, 0.5 W", 4)
    heading(8, 6.9, "White light")
    light(10, 0, "white_light", "2 white LEDs\nin series", "300 Ω, 0.25 W", 6)
    heading(18, 6.9, "Signals")
    signals(20, 0)
    heading(-2, -4, "Lock: fit one, on NO or on NC")
    lock(0, -9)
    heading(18, -4, "Inputs")
    inputs(20.4, -5.6)
    heading(-2, -14.6, "Alarm, optional")
    alarm(0, -18.5)
    heading(11.4, -14.6, "OSDP, optional")
    osdp(13, -18.5)
