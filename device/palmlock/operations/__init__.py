"""What an owner can do. Each group of operations is imported when it is first used."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from palmlock.operations.table import Operation, Performer, Role

if TYPE_CHECKING:
    from palmlock.operations.context import DoorContext
    from palmlock.operations.groups.access_groups import GroupOperations, ScheduleOperations
    from palmlock.operations.groups.backups import BackupOperations
    from palmlock.operations.groups.cards import CardOperations
    from palmlock.operations.groups.clock import ClockOperations
    from palmlock.operations.groups.console import ConsoleOperations
    from palmlock.operations.groups.door import DoorOperations
    from palmlock.operations.groups.hands import HandOperations
    from palmlock.operations.groups.holidays import HolidayOperations
    from palmlock.operations.groups.log import LogOperations
    from palmlock.operations.groups.modes import ModeOperations
    from palmlock.operations.groups.operators import OperatorOperations
    from palmlock.operations.groups.people import PeopleOperations
    from palmlock.operations.groups.photos import PhotoOperations
    from palmlock.operations.groups.privacy import PrivacyOperations
    from palmlock.operations.groups.queue import QueueOperations
    from palmlock.operations.groups.report import ReportOperations
    from palmlock.operations.groups.search import SearchOperations
    from palmlock.operations.groups.site import SiteOperations
    from palmlock.operations.groups.staff import StaffOperations
    from palmlock.operations.groups.tokens import TokenOperations

_MODULES = {"groups": "access_groups", "schedules": "access_groups"}  # The others are named as their group.


class Operations:
    """Every operation, as one caller has them. A refusal is a UserError, and has changed nothing.

    A change is on the disk, in the audit log under the caller's name and in force when its call returns.
    """

    people: PeopleOperations
    queue: QueueOperations
    staff: StaffOperations
    privacy: PrivacyOperations
    groups: GroupOperations
    schedules: ScheduleOperations
    holidays: HolidayOperations
    hands: HandOperations
    photos: PhotoOperations
    cards: CardOperations
    log: LogOperations
    backups: BackupOperations
    door: DoorOperations
    modes: ModeOperations
    clock: ClockOperations
    site: SiteOperations
    console: ConsoleOperations
    operators: OperatorOperations
    tokens: TokenOperations
    search: SearchOperations
    report: ReportOperations

    def __init__(self, performer: Performer) -> None:
        self.warnings = performer.warnings
        self._performer = performer

    if not TYPE_CHECKING:  # which would then let any misspelt group pass

        def __getattr__(self, prefix: str) -> Any:
            if prefix not in Operations.__annotations__:
                raise AttributeError(prefix)
            return vars(self).setdefault(prefix, _group(prefix)(self._performer))

    @classmethod
    def at(cls, context: DoorContext, actor: str, role: Role = Role.OWNER) -> Operations:
        """In the process that holds the store."""
        from palmlock.operations.call import Call

        return cls(Call(context, actor, role))


@cache
def all_operations() -> Mapping[str, Operation[..., Any]]:
    """The one table, by name. The socket, the console and the API are all served from it."""
    members = (each for prefix in Operations.__annotations__ for each in vars(_group(prefix)).values())
    return {each.name: each for each in members if isinstance(each, Operation)}


@cache
def _group(prefix: str) -> type:
    module = import_module(f"palmlock.operations.groups.{_MODULES.get(prefix, prefix)}")
    return getattr(module, Operations.__annotations__[prefix])
