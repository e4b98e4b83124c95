"""From format 1 to format 2. It reads past damage, and leaves out only what cannot be vouched for."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

import msgspec
from msgspec.structs import replace

from palmlock.access.directory import Directory, blank_door
from palmlock.access.draft import number_in, waiting
from palmlock.access.model import (
    HANDS_EACH,
    Credential,
    EnrolledHand,
    Enrollee,
    Person,
    Removal,
)
from palmlock.door_time import DoorTime
from palmlock.store import salvage
from palmlock.store.audit import Audit, LogEntry, entry_from
from palmlock.store.database import Database
from palmlock.store.failures import StoreError, StoreFailure, failure
from palmlock.store.migrations.format_1.downgrade import as_row
from palmlock.store.migrations.format_1.rows import KEPT_STATE, HandRow, PersonRow, removals, with_uid
from palmlock.store.packing import unpack
from palmlock.store.records import Note, Records, StoredRecord
from palmlock.store.samples import Samples, StoredSample, enrolled_with
from palmlock.store.usage import write_usage
from palmlock.text import counted, name_key, some
from palmlock.usage import Usage


def recognises(old: Database) -> bool:
    return any(_people(old))


def upgrade(old: Database, time: DoorTime, door: str) -> None:
    with old.rebuilt(room=old.path.stat().st_size) as fresh:
        convert(old, fresh, time, door, with_samples=True)


def convert(old: Database, fresh: Database, time: DoorTime, door: str, *, with_samples: bool) -> None:
    """`door` is the id that the door gets, unless a rollback has kept its own."""
    state = dict(_state(old))
    kept = Directory(msgspec.convert(state.pop(KEPT_STATE, []), list[StoredRecord]) or blank_door(door))
    now = Directory(each for each in kept if not isinstance(each, Person | EnrolledHand | Note))
    usage = {}
    for row in _people(old):
        now.put(_person(row, kept, time.zone))
        usage[row.id] = Usage(row.last_seen)
    usage |= _copy_hands(old, Samples(fresh) if with_samples else None, kept, now)
    lost = _losses(old, now)
    if lost and not (now.people or now.hands):  # It would pass for a new door.
        raise failure(StoreFailure.DAMAGED, old.path, "too little of it can be read")
    log = sorted(dict(_log(old)).items())
    _note_removals(old, [entry for _, entry in log], kept, now)
    unqueued = _take_local_state(state, [entry for _, entry in log], now)
    notes = (Note(id=name, revision=1, value=value) for name, value in state.items())
    Records(fresh).write([*now, *notes])
    write_usage(fresh, usage)
    Audit(fresh).put(log)
    for event, reason in (("store_repaired", lost), ("names_unqueued", some(unqueued))):
        if reason:
            Audit(fresh).put([(None, LogEntry(*time.moment(), event, reason=reason))])


def samples_in(old: Database, hand_id: str, sealed: object, enrolled: object) -> list[StoredSample]:
    return enrolled_with(unpack(old.key.unseal(sealed, f"samples {hand_id}") or b""), _time(enrolled))


def _losses(old: Database, now: Directory) -> str | None:
    """What damage has cost, in words. None for a sound store."""
    people = {hand.person for hand in now.hands.values()} - now.people.keys()
    hands = sum(not hand.samples for hand in now.hands.values())
    with suppress(StoreError):
        stored = old.run("SELECT (SELECT count(*) FROM people), (SELECT count(*) FROM hands)")
        hands += max(stored[0][1] - len(now.hands), 0)
        if stored[0][0] == len(now.people) and not hands and old.run("PRAGMA quick_check") == [("ok",)]:
            return None
    return f"at least {counted(len(people), 'person', 'people')} and {counted(hands, 'hand')} are lost"


def _people(old: Database) -> Iterator[PersonRow]:
    for _, *fields, _, mark in salvage.rows(old, "people", 11):
        row = PersonRow(*fields)
        row = replace(row, admin=bool(row.admin), suspended=bool(row.suspended))
        if mark == old.key.mark(*row.vouched):
            yield replace(row, enrolled=_time(row.enrolled), last_seen=_time(row.last_seen))


def _person(row: PersonRow, kept: Directory, zone: str) -> Person:
    """After a rollback, whatever was not changed under format 1 is as it was before."""
    person = row.record(kept.local.door, zone)
    if (before := kept.people.get(row.id)) is None:
        return person
    shown = as_row(kept, before, zone)
    fields = ("name", "admin", "suspended", "hours", "starts", "expires")
    changed = {name: getattr(person, name) for name in fields if getattr(row, name) != getattr(shown, name)}
    return replace(before, revision=before.revision + 1, **changed)


def _copy_hands(old: Database, into: Samples | None, kept: Directory, now: Directory) -> dict[str, Usage]:
    rows: dict[str, HandRow] = {}
    by_age = sorted(salvage.rows(old, "hands", 9), key=lambda row: row[0])
    for _, key, person, bands, shape_only, enrolled, *figures, mark in by_age:
        row = HandRow(
            key, person, cast(Any, tuple(str(bands).split())), bool(shape_only), _time(enrolled), *figures
        )
        if mark == old.key.mark(*row.vouched):
            rows[key] = row
    counts, aliases, usage = {}, defaultdict(set), {}
    for _, key, sealed in salvage.rows(old, "samples", 2):
        if key in rows and (samples := samples_in(old, key, sealed, rows[key].enrolled)):
            counts[key] = len(samples)
            if into:
                into.add(key, samples)
    if into:
        into.salvage_codes(old, rows)
    methods = defaultdict(set)
    for _, key, method, *_ in salvage.rows(old, "codes", 4):
        methods[key].add(method)
    for _, alias, key in salvage.rows(old, "aliases", 2):
        aliases[key].add(str(alias))
    for key, row in rows.items():
        number = min(len(now.hands_of(row.person)) + 1, HANDS_EACH)
        hand = row.record(number, counts.get(key, 0), sorted(aliases[key]))
        now.put(replace(hand, revision=getattr(kept.get(key), "revision", 0) + 1))
        with suppress(msgspec.ValidationError):
            usage[key] = row.usage(list(methods[key]))
    return usage


def _note_removals(old: Database, log: list[LogEntry], kept: Directory, now: Directory) -> None:
    try:
        ids = [str(removed) for (removed,) in old.run("SELECT id FROM removed")]
    except StoreError:
        ids = []  # The log still names the people among them.
    for removal in removals(ids, log, now.people):
        if now.get(removal.id) is None:
            now.put(replace(removal, revision=getattr(kept.get(removal.id), "revision", 0) + 1))
    for record in kept:
        if (
            isinstance(record, Credential)
            and now.get(record.id) is record
            and record.person not in now.people
        ):
            now.put(Removal(id=record.id, revision=record.revision + 1))


def _take_local_state(state: dict[str, Any], log: list[LogEntry], now: Directory) -> list[str]:
    """Returns the queued names that go: repeated or enrolled, they would give a hand to that person."""
    queued, first = state.pop("queued_names", []), dict[str, str]()
    names = dict.fromkeys(first.setdefault(name_key(name), name) for name in queued)
    queue = tuple(Enrollee(name, getattr(now.named(Person, name), "id", None)) for name in names)
    numbers = [number_in(each.name) for each in now.people.values()] + [
        number_in(each.person) for each in log
    ]
    now.put(
        replace(
            now.local,
            commissioned=bool(now.people or now.hands or now.of(Removal)),
            last_number=max([state.pop("last_person_number", 0), *numbers]),
            queue=queue,
        )
    )
    now.put(replace(now.local, queue=waiting(now)))
    return list((Counter(queued) - Counter(entry.name for entry in now.local.queue)).elements())


def _state(old: Database) -> Iterator[tuple[str, Any]]:
    for _, name, sealed in salvage.rows(old, "state", 2):
        if value := old.key.unseal(sealed, f"state {name}"):
            yield name, json.loads(value)


def _log(old: Database) -> Iterator[tuple[int, LogEntry]]:
    for number, _, *fields, _ in salvage.rows(old, "log", 11):
        if entry := entry_from([*fields, None, 0]):
            yield number, with_uid(entry)


def _time(value: object) -> float | None:
    """Format 1's marks do not cover times."""
    return float(value) if isinstance(value, int | float) and 0 <= value < 2**37 else None
