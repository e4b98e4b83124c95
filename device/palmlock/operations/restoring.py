"""A restore in two passes: the first reads the whole backup and changes nothing, the second applies it."""

from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from palmlock.errors import UserError
from palmlock.operations.backup_contents import SavedHand, SavedLog, SavedPerson, SavedRemovals, contents
from palmlock.operations.backups import Mode
from palmlock.operations.hands import HANDS_EACH, MAX_HANDS
from palmlock.operations.roster import Snapshot
from palmlock.operations.site import Site
from palmlock.store.archive import Archive, damaged
from palmlock.store.people import Person
from palmlock.text import MAX_NAME


class Restoration:
    """Use it while holding the roster's `changing` lock."""

    def __init__(self, site: Site, archive: Archive, mode: Mode, include_removed: bool) -> None:
        self._site = site
        self._store = site.store
        self._archive = archive
        self._mode = mode
        self._before = Snapshot.of(site.store)
        self._here = Snapshot() if mode == "replace" else self._before
        self._removed = set() if include_removed else site.store.removed.all()
        self._saved_ids: set[str] = set()
        self._twins: dict[str, str] = {}  # saved hands that were enrolled here separately, and their ids here
        self._report: dict[str, Any] = {"added": [], "kept": [], "removed_earlier": [], "erased": []}
        self._report |= {"renamed": {}, "duplicates": {}}

    def survey(self) -> None:
        hands = len(self._here.hands)
        for saved in contents(self._archive):
            if not isinstance(saved, SavedPerson):
                continue
            for saved_id in (saved.person.id, *(each.hand.id for each in saved.hands)):
                if saved_id in self._saved_ids:
                    raise damaged("it holds someone twice")
                self._saved_ids.add(saved_id)
            for each in self._wanted(saved):
                if each.hand.id in self._here.hands:
                    continue
                if twin := self._enrolled_as(each):
                    self._twins[each.hand.id] = twin
                elif (hands := hands + 1) > MAX_HANDS:
                    raise UserError(f"with this backup the door would hold more than {MAX_HANDS:,} hands")

    def apply(self) -> dict[str, Any]:
        """Call it inside one transaction."""
        if self._mode == "replace":
            for person in self._before.people.values():
                self._store.people.erase(person.id)
                if person.id not in self._saved_ids:
                    self._report["erased"].append(person.name)
        for alias, hand_id in self._twins.items():
            self._store.hands.add_alias(hand_id, alias)
        takes_log = self._mode != "merge" and not self._before.commissioned
        # What the blank card has logged so far goes behind the older entries.
        own_entries = self._store.audit.take_all() if takes_log else []
        for saved in contents(self._archive):
            if isinstance(saved, SavedPerson):
                self._restore(saved)
            elif isinstance(saved, SavedRemovals) and self._mode != "merge":
                self._store.removed.add(set(saved.ids) - self._here.people.keys() - self._here.hands.keys())
            elif isinstance(saved, SavedLog) and takes_log:
                self._store.audit.append(saved.entries, keep=self._site.log_entries)
        self._store.audit.append(own_entries, keep=self._site.log_entries)
        return self._report

    def _wanted(self, saved: SavedPerson) -> list[SavedHand]:
        if saved.person.id in self._removed:
            return []
        return [each for each in saved.hands if each.hand.id not in self._removed]

    def _enrolled_as(self, saved: SavedHand) -> str | None:
        """Under two names, a hand would match both, and the door would refuse it."""
        roster = self._site.roster
        if not self._here.hands or not roster.accepts(saved.hand):
            return None
        from palmlock.operations.samples import load_sample

        for data in saved.samples[:2]:
            with suppress(ValueError):
                if key := roster.gallery.identify(load_sample(data)).key:
                    return key
        return None

    def _restore(self, saved: SavedPerson) -> None:
        name, wanted = saved.person.name, self._wanted(saved)
        holders = {each.hand.id: self._holder(each) for each in wanted}
        person = self._here.people.get(saved.person.id)
        if person is not None:
            self._report["kept"].append(person.name)
        elif saved.person.id in self._removed:
            self._report["removed_earlier"].append(name)
            return
        elif person := next(filter(None, holders.values()), None):
            self._report["duplicates"][name] = person.name
        elif saved.hands and not wanted and saved.person.id not in self._before.people:
            # Their hand was joined to someone else, who has since been removed.
            self._report["removed_earlier"].append(name)
            return
        else:
            person = replace(saved.person, name=self._free_name(name))
            self._store.people.add(person)
            self._store.removed.forget([person.id])
            self._report["kept" if person.id in self._before.people else "added"].append(person.name)
            if person.name != name:
                self._report["renamed"][name] = person.name
        room = HANDS_EACH - len(self._store.hands.of(person.id))
        for each in [each for each in wanted if holders[each.hand.id] is None][:room]:
            self._store.hands.add(replace(each.hand, person=person.id), each.samples)
            self._store.removed.forget([each.hand.id])
            for (method, coder), codes in each.codes.items():
                self._store.hands.cache_codes(each.hand.id, method, coder, codes)

    def _holder(self, saved: SavedHand) -> Person | None:
        hand = self._here.hands.get(self._twins.get(saved.hand.id, saved.hand.id))
        return self._here.people.get(hand.person) if hand else None

    def _free_name(self, name: str) -> str:
        numbers, free = count(2), name
        while self._store.people.named(free):
            free = f"{name[: MAX_NAME - 8].rstrip()} ({next(numbers)})"
        return free
