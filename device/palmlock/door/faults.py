"""Which parts of the door do not work."""

from collections.abc import Iterator

from palmlock.door.events import Event, Kind
from palmlock.door.messages import Command, Fault

CAMERA, STORE, LINE = "camera", "store", "osdp"


class FaultyParts(dict[str, Fault]):
    """Each part's fault. One that is reported again is not logged again."""

    def note(self, fault: Fault) -> Iterator[Command]:
        known = self.get(fault.part)
        if known and known.name != fault.name:
            del self[fault.part]
            yield Event(Kind.FAULT_CLEARED, known.name)
        if fault.name and fault.part not in self:
            self[fault.part] = fault
            yield Event(Kind.FAULT, fault.name, detail=fault.detail)
