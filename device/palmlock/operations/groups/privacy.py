"""A person's say over their data: consent, a copy of everything, and being forgotten."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from palmlock.access.model import Person, Removal, name_digest
from palmlock.access.operators import Operator
from palmlock.errors import NeedsConfirmation, NotFound, UserError
from palmlock.operations.describing import person_detail
from palmlock.operations.editing import put_person, typed_fields
from palmlock.operations.groups.base import OperationGroup
from palmlock.operations.groups.log import MAX_PAGE, identities, log_line
from palmlock.operations.site_views import LogSpan, SiteLine
from palmlock.operations.table import Role, operation
from palmlock.operations.views import LogLine, PersonDetail
from palmlock.text import counted, name_key

if TYPE_CHECKING:
    from palmlock.operations.site_management import SiteManagement

_SECRET = ("salt", "digest")  # A PIN is short enough to be found from these.


class ExportedSample(Struct):
    hand: str
    number: int
    taken: str | None
    origin: str
    npz: bytes


class ExportedCodes(Struct):
    hand: str
    method: str
    codes: list[bytes]


class PersonalData(Struct):
    person: PersonDetail | None  # None once they have been removed
    records: list[dict[str, Any]]  # as they are stored
    usage: dict[str, Any]  # by the id of the person or hand
    samples: list[ExportedSample]
    codes: list[ExportedCodes]
    log: list[LogLine]  # about them, or naming them
    site_log: list[SiteLine]  # about them, at the site's other doors


class PrivacyOperations(OperationGroup):
    prefix = "privacy"

    @operation(Role.ENROLLER, NotFound)
    def consent(self, person: str, day: str = "today") -> str:
        """Records the day on which the person agreed to their hand being kept, and returns it."""
        if (agreed := typed_fields(self.call.time, consent=day)["consent"]) is None:
            raise UserError("give the day of their consent, or withdraw it")
        with self.call.change() as change:
            before = self.call.person(person)
            put_person(change, before, replace(before, consent=agreed))
        return str(agreed)

    @operation(Role.MANAGER, NotFound, NeedsConfirmation)
    def withdraw_consent(self, person: str, *, confirmed: bool = False) -> PersonDetail:
        """Erases their hands. They keep their rights, and any card or PIN."""
        time = self.call.time
        with self.call.change(confirmed=confirmed) as change:
            before = self.call.person(person)
            after = change.put(replace(before, consent=None, withdrew=time.local(time.moment()[0]).date()))
            change.log("consent_withdrawn", after)
            queue = (each for each in change.before.local.queue if each.person != after.id)
            change.put(replace(change.before.local, queue=tuple(queue)))
            if hands := change.before.hands_of(before.id):
                change.questions.append(f"This erases {counted(len(hands), 'hand')} of {after.name}. Go on?")
            for hand in hands:
                change.remove(hand)
                change.log("hand_removed", after, f"hand {hand.number}")
        return person_detail(self.call.context, after)

    @operation(Role.OWNER, NotFound, lengthy=True)
    def export(self, person: str) -> PersonalData:
        """Everything that this door holds on a person, even a removed one, except what gives a PIN away."""
        from palmlock.store.forgetting import search_log

        store, directory, time = self.call.store, self.call.directory, self.call.time
        name, found, ids = self._meant(person)
        if found:  # Whoever had the name before may be somebody else.
            ids = identities(self.call, found.id)[0]
        held = [found, *directory.credentials_of(found.id)] if found else []
        hands = [hand.id for hand in directory.hands_of(found.id)] if found else []
        scrubber, entries = search_log(store, directory, ids, [name])
        log = [
            log_line(
                time,
                number,
                entry if scrubber.is_about(entry) else replace(entry, person=None, person_id=None),
            )
            for number, entry in entries
        ]
        data = PersonalData(
            person_detail(self.call.context, found) if found else None,
            [
                {key: value for key, value in msgspec.to_builtins(each).items() if key not in _SECRET}
                for each in held
            ],
            {each.id: msgspec.to_builtins(store.usage[each.id]) for each in held if each.id in store.usage},
            [
                ExportedSample(hand, each.number, time.iso(each.taken), each.origin, each.as_npz())
                for hand in hands
                for each in store.samples_of(hand)
            ],
            [
                ExportedCodes(hand, each.method, each.codes)
                for hand in hands
                for each in store.samples.caches(hand)
            ],
            log,
            self._at_other_doors(ids),
        )
        entry = replace(
            self.call.entry("data_exported"),
            person=name,
            person_id=found.id if found else min(ids, default=None),
        )
        store.commit(entries=[entry])
        return data

    @operation(Role.OWNER, NotFound, NeedsConfirmation, lengthy=True)
    def forget(self, person: str, *, confirmed: bool = False) -> None:
        """Removes the person if they are still here, and takes every name that they had out of the log.

        It rewrites the log, where an operator's name may be the same, so it is the owner's alone.
        """
        from palmlock.store import StoreError
        from palmlock.store.forgetting import scrub

        store = self.call.store
        with self.call.change(confirmed=confirmed) as change:
            name, found, ids = self._meant(person)
            if found:
                change.remove(found)
            for key in ids:
                change.put(Removal(id=key, forgotten=True))
            queue = (each for each in change.after.local.queue if name_key(each.name or "") != name_key(name))
            change.put(replace(change.after.local, queue=tuple(queue)))
            # It bears the name until the log is scrubbed, which is how an unfinished scrub is found.
            change.entries.append(
                replace(self.call.entry("forgotten"), person=name, person_id=min(ids, default=None))
            )
            change.questions.append(f"Erase {name} for good, and take their name out of the log?")
        self.call.context.events.forget()
        if store.directory.named(Operator, name):
            self.call.warnings.append("an operator has that name too, and is kept: remove them separately")
        try:
            store.past_damage(lambda: scrub(store, store.directory, ids, [name]))
        except StoreError as error:
            self.call.warnings.append(f"their name leaves the log once the store can be written: {error}")

    def _at_other_doors(self, ids: set[str]) -> list[SiteLine]:
        from palmlock.operations.sharing import in_site
        from palmlock.store.audit import LogFilter

        call, after, lines = self.call, 0, list[SiteLine]()
        if not in_site(call.store):
            return lines
        site, only = cast("SiteManagement", call.context.site), LogFilter(people=ids)
        try:
            while page := site.read_log(only, LogSpan(None, MAX_PAGE, after, None, by_arrival=True)):
                lines += (
                    SiteLine(**asdict(log_line(call.time, number, entry)), door=door)
                    for number, entry, door in page
                    if door != call.directory.door.name
                )
                after = page[-1][0]
        except UserError as error:
            call.warnings.append(f"the copy lacks what other doors have logged: {error}")
        return lines

    def _meant(self, id_or_name: str) -> tuple[str, Person | None, set[str]]:
        """Their name, their record if they are still here, and every id that they have had."""
        from palmlock.store import StoreError
        from palmlock.store.audit import LogFilter

        directory, audit = self.call.directory, self.call.store.audit
        found = directory.people.get(id_or_name) or directory.named(Person, id_or_name)
        name = found.name if found else id_or_name
        ids = {key for key, each in directory.of(Removal).items() if each.name_digest == name_digest(name)}
        try:
            ids |= identities(self.call, name)[0]
        except StoreError:
            if not found:
                raise
        if found:
            return name, found, ids | identities(self.call, found.id)[0]
        if renamed := ids & directory.people.keys():
            raise UserError(f'"{name}" is now called {directory.people[min(renamed)].name}: use that name')
        named = [entry.person for _, entry in audit.read(LogFilter(people=ids, name=name), limit=1)]
        if not (ids or named):
            raise NotFound(f'nobody named "{name[:200]}" is enrolled, or in the log')
        if name in ids:  # An id was given.
            name = next(filter(None, named), name)
        return name, None, ids
