"""The auditor's report: who may enter when, and who changed it."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from msgspec import Struct

from palmlock.access.alike import once_per_rights
from palmlock.access.decision import Barred
from palmlock.access.membership import access_in_words
from palmlock.access.model import Group, Person
from palmlock.access.wording import hours_in_words
from palmlock.errors import UserError
from palmlock.operations.event_families import CHANGES, events_meant
from palmlock.operations.groups.base import OperationGroup
from palmlock.operations.groups.log import log_line
from palmlock.operations.name_search import people_found
from palmlock.operations.paging import page_of
from palmlock.operations.site_views import LogSpan
from palmlock.operations.table import Role, operation
from palmlock.operations.views import LogLine

if TYPE_CHECKING:
    from palmlock.operations.site_management import SiteManagement
    from palmlock.store.audit import LogEntry


class AccessLine(Struct):
    id: str
    name: str
    employee_number: str | None
    groups: list[str]
    credentials: list[str]  # the kind of each
    rights: str
    barred: Barred | None  # at the time of the report
    last_change: LogLine | None  # of their own record, as far back as the log goes


class AccessReport(Struct):
    door: str
    time: str | None
    time_zone: str
    modes: list[str]  # what holds for everyone, in words
    total: int
    page: int
    last_page: int
    people: list[AccessLine]
    site_wide: bool  # The last changes are those of every door of a site.


class ReportOperations(OperationGroup):
    prefix = "report"

    @operation(Role.AUDITOR)
    def access(self, words: str = "", *, page: int = 1, per_page: int = 50) -> AccessReport:
        """Who may enter when. `log.read` with the event `changes` gives every change to that."""
        from palmlock.operations.sharing import in_site

        store, time, directory = self.call.store, self.call.time, self.call.directory
        store.require()
        found = people_found(directory, words)
        shown, page, last = page_of(found, page, per_page)
        changes = store.past_damage(
            lambda: store.audit.latest_of(
                [each.id for each in shown], events_meant([CHANGES], store.audit.events)
            )
        )
        modes, elsewhere = self._modes(), None
        if in_site(store):
            try:
                elsewhere = self._latest_at_the_site([each.id for each in shown])
            except UserError as error:
                modes.append(f"only changes made at this door are shown ({error})")
        in_order = sorted([*changes, *(elsewhere or ())], key=lambda change: change[1].time)
        changed = {entry.person_id: log_line(time, number, entry) for number, entry in in_order}
        groups, barred = directory.of(Group), once_per_rights(self.call.context.rights.barred)
        in_words = once_per_rights(lambda person: access_in_words(directory, person, time.zone))

        def line(person: Person) -> AccessLine:
            return AccessLine(
                person.id,
                person.name,
                person.employee_number,
                sorted(groups[key].name for key in person.groups if key in groups),
                sorted(str(each.__struct_config__.tag) for each in directory.credentials_of(person.id)),
                ", ".join(["admin"] * person.admin + [in_words(person)]),
                barred(person),
                changed.get(person.id),
            )

        heading = directory.door.name, time.iso(time.known()), time.zone, modes
        return AccessReport(*heading, len(found), page, last, list(map(line, shown)), elsewhere is not None)

    def _latest_at_the_site(self, people: list[str]) -> list[tuple[int, LogEntry]]:
        from palmlock.store.audit import LogFilter

        site = cast("SiteManagement", self.call.context.site)
        events = events_meant([CHANGES], site.log_events)
        span = LogSpan(None, 1, None, None, by_arrival=False, of_each=True)
        return [(number, entry) for number, entry, _ in site.read_log(LogFilter(events, people), span)]

    def _modes(self) -> list[str]:
        door = self.call.directory.door
        modes = ["in lockdown, so only admins enter"] * door.mode.lockdown
        modes += ["a hand needs a card or PIN with it"] * door.mode.second_factor
        if door.open_hours:
            modes.append(f"open to all {hours_in_words(door.open_hours.hours, self.call.time.zone)}")
        return modes
