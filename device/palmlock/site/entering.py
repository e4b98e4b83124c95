"""How a door comes into a site, as its first or by invitation, and how it leaves."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress

import msgspec
from msgspec.structs import replace

from palmlock.access.decision import granted_hours
from palmlock.access.directory import Directory
from palmlock.access.draft import Draft
from palmlock.access.model import MAX_HANDS, Credential, Door, EnrolledHand, Group, Person, Record, new_id
from palmlock.door.events import Event, Kind
from palmlock.errors import NeedsConfirmation, UserError
from palmlock.operations.call import Call
from palmlock.operations.sharing import UNSENT, SiteRecord
from palmlock.operations.site_views import Joined, ServerAddress
from palmlock.site import faults, hands
from palmlock.site.joining import Joining, known_hands, with_removals
from palmlock.site.membership import Invitation, Membership, SiteKey
from palmlock.site.replica import FOUNDING
from palmlock.site.server.connection import BULK_PATIENCE, Connection, Unreachable
from palmlock.site.server.setup import add_login, install
from palmlock.site.visit import VISITS
from palmlock.store import StoreError
from palmlock.store.records import MEMBERSHIP, Records
from palmlock.text import clean_name, counted, some

_IN_A_SITE = "this door is already in a site: run `palmlock site leave` first"
_LAPSED = "make another invitation, as this one may have been replaced, or its maker may have left the site"


def create(call: Call, address: ServerAddress, name: str) -> None:
    store, name = call.store, clean_name(name)
    if Membership.of(store):
        raise UserError(_IN_A_SITE)
    site, door = new_id(), store.directory.local.door
    with _explained("cannot make the site"), Connection(address) as owner:
        install(owner, site)
        membership = Membership(site, door, os.urandom(32), add_login(owner, address, site, door, name))
    with _explained("the server does not let the door's own login in"):
        Connection(membership.server).close()
    with store.changing:
        draft = Draft(store.directory)
        draft.put(replace(draft.before.door, name=name))
        _become(call, list(draft.after), membership, "site_created")


def join(call: Call, invitation: Invitation, confirmed: bool) -> Joined:
    store, membership, here = call.store, invitation.membership, call.directory
    present, key = Membership.of(store), SiteKey(membership.secret)
    if present and (present.site, present.door) != (membership.site, membership.door):
        raise UserError(_IN_A_SITE)
    with _explained("cannot join"), membership.connect(_LAPSED) as server:
        if server.value("SELECT visits FROM palmlock.doors WHERE id = %s", membership.door):
            raise UserError("that invitation has been used: make another with `palmlock site invite`")
        if present:  # Only its login is new.
            with store.changing:
                _become(call, list(store.directory), membership, "site_joined")
            return Joined(here.door.name, [], {}, [])
        records = with_removals(list(_records(server, key)), invitation.removed, membership.door)
        site = Directory(records)
        if membership.door not in site.of(Door):
            raise UserError("the site no longer has that door: make another invitation")
        twins: dict[str, str] = {}
        if site.hands and (unknown := here.hands.keys() - known_hands(here, site).keys()):
            from palmlock.site.twins import find_twins

            codes = hands.all_codes(server, key)
            twins = find_twins(
                call.context,
                unknown,
                site.hands,
                codes,
                lambda hand: hands.fetch(server, key, [hand]).get(hand),
            )
    joining = Joining(here, records, membership.door, twins, call.time.zone)
    joining.run()
    if len(joining.draft.after.hands) > MAX_HANDS:
        raise UserError(f"with this door's, the site would hold more than {MAX_HANDS:,} hands")
    if joining.questions and not confirmed:
        raise NeedsConfirmation(f"{some(joining.questions, separator=' ')} Join the site?")
    joining.report.notes += joining.questions
    with store.changing:
        if store.directory is not here:
            raise UserError("this door's people changed while it was joining: run the command again")
        after, needed = joining.draft.after, joining.draft.written
        # The site's other hands come later, each with its samples.
        kept = [
            each
            for each in after
            if not isinstance(each, EnrolledHand) or each.id in here.hands or each.id in needed
        ]
        kept += [each for each in here if not isinstance(each, SiteRecord) and after.get(each.id) is None]
        _become(call, kept, membership, "site_joined")
    return joining.report


def remaining(directory: Directory) -> list[Record]:
    """What a door that leaves keeps. It has no more business with other doors, or their people's hands."""
    door, kept = directory.local.door, []
    people = {key for key, person in directory.people.items() if granted_hours(directory, person, door)}
    for record in directory:
        if isinstance(record, Group):
            record = replace(record, grants=tuple(each for each in record.grants if each.door == door))
        elif isinstance(record, Person):
            groups = (key for key in record.groups if key == door or key in directory.of(Group))
            record = replace(record, groups=tuple(groups))
        holder = record.person if isinstance(record, Credential) else record.id
        if holder in people or holder == door or not isinstance(record, Person | Credential | Door):
            kept.append(record)
    return kept


def leave(call: Call) -> int:
    with call.store.changing:
        _become(call, remaining(call.directory), None, "site_left")
    return len(call.directory.people)


def leaving_question(directory: Directory, unsent: int) -> str:
    others = len(directory.people) - len(Directory(remaining(directory)).people)
    parts = ["This door will learn of no more changes, not even removals."]
    parts += [f"It erases its copy of {counted(others, 'person', 'people')} who cannot enter here."] * bool(
        others
    )
    parts += [f"The site has not had {counted(unsent, 'change')} made here, and never will."] * bool(unsent)
    return " ".join([*parts, "Leave the site?"])


def _records(server: Connection, key: SiteKey) -> Iterator[Record]:
    """What cannot be read is left to the first comparison, which names the fault."""
    for row in server.rows("SELECT id, sealed FROM palmlock.records", patience=BULK_PATIENCE):
        with suppress(msgspec.DecodeError):
            if record := key.open_record(*row):
                yield record


def _become(call: Call, records: Collection[Record], membership: Membership | None, event: str) -> None:
    """In one transaction, these take the place of all the door's records. Call it under `store.changing`."""
    store, context, before = call.store, call.context, call.directory
    store.flush()
    old = faults.Faults(context)
    after = Directory(_revised(before.get(record.id), record) for record in records)
    states: Mapping[str, object] = {
        MEMBERSHIP: msgspec.to_builtins(membership),
        FOUNDING: True if membership else None,
        UNSENT: None,
        VISITS: None,
    }
    try:
        with store.database.transaction():
            Records(store.database).erase(each.id for each in before if after.get(each.id) is None)
            changed = [record for record in after if record is not before.get(record.id)]
            store.commit(changed, [call.entry(event, reason=after.door.name)])
            for name, value in states.items():
                store.set_state(name, value)
    except StoreError:
        store.reload()
        raise
    store.directory = after
    old.clear(*old.raised)
    context.gallery.follow()
    context.events.publish(Event(Kind.PEOPLE_CHANGED, by=call.actor))


def _revised(old: Record | None, new: Record) -> Record:
    if old and replace(new, revision=old.revision) == old:
        return old
    return replace(new, revision=old.revision + 1 if old else 1)


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except Unreachable as error:
        raise UserError(f"{what}: {error}") from None
