"""How the door behaves."""

from typing import Annotated, Literal

from palmlock.settings.section import Section, within


class DoorSettings(Section, frozen=True):
    unlock_seconds: Annotated[float, within(0.5, 30), "How long the lock stays released."] = 4.0
    held_open_seconds: Annotated[
        float, within(5, 3600), "How long the door may stand open before the alarm."
    ] = 30.0
    forced_alarm: Annotated[
        bool, "Alarm when the door opens while locked. Turn it off if people leave by a plain handle."
    ] = True
    alarm_sound_seconds: Annotated[
        float, within(0, 900), "How long an alarm sounds. Its light stays until it ends."
    ] = 60.0


class RecognitionSettings(Section, frozen=True):
    method: Annotated[
        Literal["default", "bispectral"], "How hands are matched. Changing it needs no new enrolment."
    ] = "default"
    stranger_chance: Annotated[
        float, within(1e-8, 1e-4), "A stranger's chance of getting in, per presentation."
    ] = 1e-4
    adapt: Annotated[bool, "Whether a hand's clearest matches may join its samples, up to four."] = True


class LockoutSettings(Section, frozen=True):
    failures: Annotated[int, within(2, 20), "Failed presentations that start a lockout."] = 5
    within_seconds: Annotated[float, within(10, 3600), "The time within which those failures must fall."] = (
        120.0
    )
    first_seconds: Annotated[float, within(5, 3600), "Length of the first lockout."] = 30.0
    longest_seconds: Annotated[float, within(5, 3600), "Each further lockout doubles, up to this."] = 300.0

    def check_together(self) -> None:
        if self.longest_seconds < self.first_seconds:
            raise ValueError("longest_seconds must be at least first_seconds")


class EnrolmentSettings(Section, frozen=True):
    needs_admin: Annotated[
        bool, "Whether the enrol button needs an admin's hand once somebody is enrolled."
    ] = True
    hold_seconds: Annotated[float, within(1, 5), "How long to hold the enrol button."] = 2.0
    idle_seconds: Annotated[
        float, within(10, 120), "Enrolment mode ends after this long without progress."
    ] = 20.0
