"""What an owner can do, shared by the command line, console and MQTT."""

from palmlock.operations.backups import BackupOperations
from palmlock.operations.console import ConsoleOperations
from palmlock.operations.door import DoorOperations
from palmlock.operations.hands import HandOperations
from palmlock.operations.log import LogOperations
from palmlock.operations.people import PeopleOperations
from palmlock.operations.site import Site

__all__ = ["Operations", "Site"]


class Operations:
    """Everything that `actor` can do at a site. Results are plain JSON values; refusals are UserError.

    A change is on the disk, in the audit log under `actor` and in force at the door when its call returns.
    """

    def __init__(self, site: Site, actor: str) -> None:
        self.people = PeopleOperations(site, actor)
        self.hands = HandOperations(site, actor)
        self.log = LogOperations(site, actor)
        self.backups = BackupOperations(site, actor)
        self.door = DoorOperations(site, actor)
        self.console = ConsoleOperations(site, actor)
