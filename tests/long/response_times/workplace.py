"""A data folder with many people and a full log, and the files that commands are given.

Nearly everyone has a hand. A few synthetic hands' codes are stored over and over, and only the first people's
samples, since nothing that is timed here reads the others'.
"""

import random
import time

import cv2
from msgspec.structs import replace

import handid
from long.store_scale import SAMPLES_EACH, captures, samples_of
from palmlock.access.draft import Draft
from palmlock.access.model import Card, EnrolledHand, Person, new_id
from palmlock.fronts.console.password import hash_password
from palmlock.operations import Operations
from palmlock.operations.editing import typed_fields
from palmlock.store.audit import LogEntry
from palmlock.store.samples import Codes, enrolled_with
from palmlock.usage import Usage
from support.console import PASSWORD
from support.site_processes import stopped_door

WITHOUT_HAND, WITH_SAMPLES, TEAMS, YEAR = 10, 100, 40, 365 * 86400
EVENTS = ["unlocked", "locked", "door_opened", "door_closed"] * 5 + ["denied", "hours_set"]


def name_of(number):
    """The first is the admin, and the one whose hand is in the photos."""
    return f"{'Resident' if number % 4 == 0 else 'Résident'} {number}"


def fill(folder, size):
    with stopped_door(folder / "door") as context:
        ops, store = Operations.at(context, "test"), context.store
        teams = [ops.groups.add(f"Team {n}", hours="mon-fri 7:00-19:00").id for n in range(TEAMS)]
        ops.console.set_password_hash(hash_password(PASSWORD))
        (folder / "token").write_text(ops.tokens.add("Timer", "manager").secret)
        with store.database.transaction():
            people = _add_people(store, teams, size)
            store.audit.append(_entries(people, store.log_entries), keep=store.log_entries)
    *enrolled, probe = captures(0, SAMPLES_EACH + 1)
    (folder / "photos").mkdir()
    for name, frames in {"probe": probe, **{f"photos/{n}": each for n, each in enumerate(enrolled)}}.items():
        cv2.imwrite(folder / f"{name}-ir.png", frames.ir)
        cv2.imwrite(folder / f"{name}-visible.png", frames.visible)
    (folder / "password").write_text(PASSWORD)


def _add_people(store, teams, size):
    gallery, chance, now = handid.Gallery(), random.Random(1), time.time()
    known, *stock = [
        ([each.to_bytes(compact=True) for each in hand], [gallery.encode(each) for each in hand])
        for hand in map(samples_of, range(9))
    ]
    draft, people, usage = Draft(store.directory), [], {}
    for n in range(size):
        limits = typed_fields(
            store.time,
            employee_number=f"{n:06}",
            hours="mon-sat 6:00-20:00" if n % 2 else None,
            expires=f"{time.localtime().tm_year + 2}-{n % 12 + 1:02}-{n % 28 + 1:02}" if n % 5 == 1 else None,
        )
        groups, enrolled = (teams[n % TEAMS] if n else draft.before.local.door,), now - chance.random() * YEAR
        person = Person(id=new_id(), name=name_of(n), groups=groups, admin=not n, enrolled=enrolled, **limits)
        people.append(draft.put(person))
        held = {"person": person.id, "enrolled": enrolled}
        if n % 3 == 2:
            draft.put(Card(id=new_id(), number=f"1:{n}", **held))
        if n < size - WITHOUT_HAND:
            samples, codes = stock[n % len(stock)] if n else known
            hand = EnrolledHand(id=new_id(), number=1, bands=("ir", "visible"), samples=len(samples), **held)
            draft.put(hand)
            if n < WITH_SAMPLES:
                store.samples.add(hand.id, enrolled_with(samples, enrolled))
            store.samples.cache(hand.id, Codes("default", gallery.coder, codes))
            usage[person.id] = Usage(last_seen=now - chance.random() * 86400)
            usage[hand.id] = Usage(matches=20, usual=15 + chance.random(), recent=12, margins=20)
    store.defer(usage=usage)
    store.commit(draft.written.values())
    return people


def _entries(people, count):
    chance, now = random.Random(1), time.time()
    for number, event in enumerate(chance.choices(EVENTS, k=count)):
        entry = LogEntry(now - 60 * (count - number), True, event, reason="hand")
        if "door" in event or event == "locked":
            yield entry
        else:
            person = chance.choice(people)
            yield replace(entry, person=person.name, person_id=person.id)
