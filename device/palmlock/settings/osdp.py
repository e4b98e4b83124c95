"""The [osdp] section: a card reader or keypad, or the panel that this door is a reader to."""

from typing import Annotated, Literal

from msgspec import Meta

from palmlock.settings.section import Section, within

BAUD_RATES = (9600, 19200, 38400, 57600, 115200, 230400)


class OsdpSettings(Section, frozen=True):
    connected_to: Annotated[
        Literal["reader", "panel"] | None, "What is at the other end of the RS-485 line."
    ] = None
    device: Annotated[
        Annotated[str, Meta(pattern=r"^/dev/[A-Za-z0-9_][A-Za-z0-9_/:+.-]{0,200}\Z")] | None,
        "The serial port, best by its name in `/dev/serial/by-id`.",
    ] = None
    baud: Annotated[int, within(9600, 230400), "The line's speed, as at its other end."] = 9600
    address: Annotated[int, within(0, 126), "The reader's address, or this door's on a panel's line."] = 0

    def check_together(self) -> None:
        if self.connected_to and not self.device:
            raise ValueError('device is required: device = "/dev/ttyUSB0"')
        if self.baud not in BAUD_RATES:
            raise ValueError(f"baud must be one of {', '.join(map(str, BAUD_RATES))}")
