"""From format 2 back to format 1. Rights that it cannot hold are narrowed, and kept aside for the way up."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import astuple, replace

from palmlock.access.decision import granted_hours
from palmlock.access.directory import Directory
from palmlock.access.model import Credential, EnrolledHand, Holiday, Person, Removal
from palmlock.access.times import NEXT_DAY
from palmlock.door_time import DoorTime
from palmlock.errors import UserError
from palmlock.store.audit import Audit
from palmlock.store.database import Database
from palmlock.store.migrations.format_1.rows import KEPT_STATE, HandRow, PersonRow
from palmlock.store.packing import pack
from palmlock.store.records import MEMBERSHIP, Note, Records
from palmlock.store.samples import Samples
from palmlock.store.usage import read_usage
from palmlock.text import name_key
from palmlock.usage import UNUSED, Usage

_CROP_BYTES = 25_000  # in an .npz archive, with its share of the outline, on paired-hands
SCHEMA = """
CREATE TABLE store (key_fingerprint BLOB NOT NULL, write_tests INTEGER NOT NULL);
CREATE TABLE people (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, enrolled REAL, admin INTEGER NOT NULL,
    suspended INTEGER NOT NULL, hours TEXT, starts TEXT, expires TEXT, last_seen REAL,
    name_key TEXT NOT NULL UNIQUE, mark BLOB NOT NULL);
CREATE TABLE hands (
    id TEXT PRIMARY KEY, person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, bands TEXT NOT NULL,
    shape_only INTEGER NOT NULL, enrolled REAL, matches INTEGER NOT NULL, usual REAL NOT NULL,
    recent REAL NOT NULL, mark BLOB NOT NULL);
CREATE INDEX hands_by_person ON hands (person);
CREATE TABLE samples (hand TEXT PRIMARY KEY REFERENCES hands ON DELETE CASCADE, sealed BLOB NOT NULL);
CREATE TABLE codes (
    hand TEXT NOT NULL REFERENCES hands ON DELETE CASCADE, method TEXT NOT NULL, coder TEXT NOT NULL,
    sealed BLOB NOT NULL, PRIMARY KEY (hand, method));
CREATE TABLE removed (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE aliases (id TEXT PRIMARY KEY, hand TEXT NOT NULL REFERENCES hands ON DELETE CASCADE);
CREATE INDEX aliases_by_hand ON aliases (hand);
CREATE TABLE log (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, clock_known INTEGER NOT NULL,
    event TEXT NOT NULL, actor TEXT, person TEXT, person_id TEXT, reason TEXT, score REAL, threshold REAL,
    name_key TEXT);
CREATE TABLE state (name TEXT PRIMARY KEY, sealed BLOB NOT NULL);
"""


def downgrade(new: Database, time: DoorTime) -> list[str]:
    directory, usage = Directory(Records(new).read().values()), read_usage(new)
    if getattr(directory.get(MEMBERSHIP), "value", None):
        raise UserError("the earlier version would miss the site's removals: run `palmlock site leave` first")
    if directory.door.mode.second_factor:
        raise UserError("the earlier version cannot ask for a second factor: turn that off first")
    rows = [as_row(directory, person, time.zone) for person in directory.people.values()]
    crops = sum(hand.samples * len(hand.bands) for hand in directory.hands.values())
    ((stored,),) = new.run("SELECT total(length(sealed)) FROM samples")
    room = new.path.stat().st_size + max(crops * _CROP_BYTES - int(stored), 0)
    with new.rebuilt(SCHEMA, 1, room=room) as old:
        for row in rows:
            seen = replace(row, last_seen=usage.get(row.id, UNUSED).last_seen)
            old.put("people", (*astuple(seen), name_key(row.name), old.key.mark(*row.vouched)))
            for hand in directory.hands_of(row.id):
                _write_hand(new, old, hand, usage.get(hand.id, UNUSED))
        for removal in directory.of(Removal).values():
            if removal.final and not removal.into:
                old.put("removed", (removal.id,))
        for number, entry in Audit(new).read(limit=-1):
            old.put("log", (number, *astuple(entry)[:9], entry.person and name_key(entry.person)))
        state = {note.id: note.value for note in directory.of(Note).values() if note.value is not None}
        state["queued_names"] = [entry.name for entry in directory.local.queue]
        state["last_person_number"] = directory.local.last_number
        state[KEPT_STATE] = msgspec.to_builtins(list(directory))
        for name, value in state.items():
            old.put("state", (name, old.key.seal(json.dumps(value).encode(), f"state {name}")))
    return _notices(directory, rows)


def as_row(directory: Directory, person: Person, zone: str) -> PersonRow:
    """Whoever's rights cannot be written in format 1 is suspended. Dates shrink to whole days."""
    granted = granted_hours(directory, person, directory.local.door)
    limits = {person.hours, *([] if None in granted else granted)} - {None}
    hours = next(iter(limits), None)
    fits = bool(granted) and len(limits) <= 1 and (hours is None or hours.zone == zone)
    shut_out = directory.door.mode.lockdown and not person.admin
    starts = expires = None
    if person.starts:
        day_before = datetime.fromtimestamp(person.starts.as_start() - 1, ZoneInfo(zone)).date()
        starts = (day_before + timedelta(days=1)).isoformat()
    if person.expires:
        day_after = datetime.fromtimestamp(person.expires.as_end(), ZoneInfo(zone)).date()
        expires = (day_after - timedelta(days=1)).isoformat()
    return PersonRow(
        person.id,
        person.name,
        person.enrolled,
        person.admin,
        person.suspended or shut_out or not fits,
        str(replace(hours, on_holidays=False)).replace(NEXT_DAY, "") if hours and fits else None,
        starts,
        expires,
    )


def _write_hand(new: Database, old: Database, hand: EnrolledHand, usage: Usage) -> None:
    row = HandRow(hand.id, hand.person, hand.bands, hand.shape_only)
    fields = hand.id, hand.person, " ".join(hand.bands), hand.shape_only, hand.enrolled
    old.put("hands", (*fields, usage.matches, usage.usual, usage.recent, old.key.mark(*row.vouched)))
    samples = Samples(new).of(hand.id)
    if enrolled := [sample.as_npz() for sample in samples if sample.origin == "enrolled"]:
        old.put("samples", (hand.id, old.key.seal(pack(enrolled), f"samples {hand.id}")))
    if len(enrolled) == len(samples):
        for codes in Samples(new).caches(hand.id):
            Samples(old).cache(hand.id, codes)
    for alias in hand.aliases:
        old.put("aliases", (alias, hand.id))


def _notices(directory: Directory, rows: list[PersonRow]) -> list[str]:
    lacks = "knows no lockdown" if directory.door.mode.lockdown else "cannot hold their rights"
    notices = [
        f"{row.name} is suspended until the next upgrade: the earlier version {lacks}"
        for row in rows
        if row.suspended and not directory.people[row.id].suspended
    ]
    if notices:
        notices.append(
            "suspending them again changes nothing: to keep one out after the upgrade, remove them"
        )
    for row in rows:
        person = directory.people[row.id]
        if (row.starts, row.expires) != tuple(
            each and str(each.day) for each in (person.starts, person.expires)
        ):
            notices.append(f"{row.name} loses part of a day: the earlier version knows only whole days")
    if any(person.visitor for person in directory.people.values()):
        notices.append("the earlier version erases no visitors")
    if directory.door.open_hours:
        notices.append("the earlier version never stands open, so the door stays locked in its open hours")
    if directory.of(Holiday):
        notices.append("the earlier version knows no holidays, so weekly hours hold on those days too")
    if any(isinstance(each, Credential) and not isinstance(each, EnrolledHand) for each in directory):
        notices.append("the earlier version reads hands only")
    return notices
