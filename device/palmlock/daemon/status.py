"""The door's state, as `palmlock status`, the console, the broker and systemd show it."""

import math

from palmlock.door.enrolment import SAMPLES, Step
from palmlock.door.faults import CAMERA, LINE
from palmlock.door.machine import DoorMachine
from palmlock.operations.views import DoorState, Progress
from palmlock.settings.model import Settings

MISSING_STORE = "store_missing"  # Through its other faults, the door goes on admitting from memory.


def status_of(door: DoorMachine, settings: Settings, now: float, *, ready: bool) -> DoorState:
    enrolment = door.enrolment
    progress = Progress(
        enrolment.step.value, len(enrolment.samples), SAMPLES, enrolment.enrollee.name, enrolment.number
    )
    faults = {str(fault.name): fault.detail for fault in door.faults.values()}
    cut_off = settings.osdp.connected_to == "panel" and LINE in door.faults
    states = {
        "unlocked": door.lock.granted,
        "starting": not ready,
        "enrolling": enrolment.under_way,
        "fault": CAMERA in door.faults or MISSING_STORE in faults or cut_off,
        "lockout": door.lockout.active,
        "lockdown": door.modes.set.lockdown,
        "standing_open": door.lock.standing_open,
    }
    return DoorState(
        state=next((state for state, holds in states.items() if holds), "ready"),
        locked=door.lock.locked,
        door_open=None if settings.pins.door_contact is None else door.alarms.door_open,
        tamper_switch=settings.pins.tamper_switch is not None,
        enrolling=enrolment.under_way,
        enrolment=None if enrolment.step is Step.OFF else progress,
        last_enrolment=enrolment.outcome,
        lockout_seconds=math.ceil(door.lockout.seconds_left(now)),
        alarms=[alarm.value for alarm in door.alarms.raised],
        faults=list(faults),
        fault_details=faults,
        standing_open=door.lock.standing_open,
        open_seconds=math.ceil(door.modes.seconds_left(now)),
        awaits_first_person=door.modes.awaits_first_person,
        fire_input=settings.pins.fire_input is not None,
        lockdown=door.modes.set.lockdown,
    )


def status_line(status: DoorState) -> str:
    troubles = {"alarms": status.alarms, "faults": status.faults}
    return "; ".join(
        [status.state, *(f"{kind}: {', '.join(names)}" for kind, names in troubles.items() if names)]
    )
