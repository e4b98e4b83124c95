"""Taking people's names out of the log. Their entries stay, under an id that leads to nobody."""

import re
from collections.abc import Collection, Iterable
from itertools import chain

from msgspec.structs import replace

from palmlock.access.directory import Directory
from palmlock.access.model import Removal
from palmlock.store.audit import FREE_TEXT, MAX_TEXT, LogEntry, LogFilter
from palmlock.store.store import Store
from palmlock.text import name_key

FORGOTTEN = "(forgotten)"
# Scripts that are written without spaces have no ends of words to look for.
_SPACED_LETTER = r"[^\W\u0e00-\u0eff\u3000-\u9fff]"


class Scrubber:
    """Rewrites entries without the names of the people who have these ids.

    `entries` tell what they were ever called. A longer name in `others` that holds one of theirs is kept.
    """

    def __init__(
        self,
        ids: Collection[str],
        entries: Iterable[LogEntry],
        names: Iterable[str] = (),
        others: Iterable[str] = (),
    ) -> None:
        self._ids = ids
        found, kept = set(names), set(others)
        for entry in entries:
            if entry.person_id in ids:
                earlier = (entry.reason or "").removeprefix("was ") if entry.event == "renamed" else None
                found.update(filter(None, (entry.person, earlier)))
            elif entry.person:
                kept.add(entry.person)
        found.discard(FORGOTTEN)
        self._keys = set(map(name_key, found))
        self._pattern = _any_of(found)
        if self._pattern:
            self._pattern = _any_of(found | set(filter(self._pattern.search, kept)))
        self._starts = sorted({name[:end] for name in found for end in range(3, len(name))}, key=len)[::-1]

    def is_about(self, entry: LogEntry) -> bool:
        return entry.person_id in self._ids if entry.person_id else name_key(entry.person or "") in self._keys

    def names_them(self, text: str) -> bool:
        return name_key(text) in self._keys or self._text(text) != text

    def entry(self, entry: LogEntry) -> LogEntry:
        changes = {}
        if self.is_about(entry) and entry.person not in (None, FORGOTTEN):
            changes["person"] = FORGOTTEN
        for field in FREE_TEXT:
            if (text := getattr(entry, field)) and (scrubbed := self._text(text)) != text:
                changes[field] = scrubbed
        return replace(entry, **changes) if changes else entry

    def _text(self, text: str) -> str:
        if len(text) == MAX_TEXT:  # It may have been cut in the middle of a name.
            text = next((text.removesuffix(cut) for cut in self._starts if text.endswith(cut)), text)
        return self._pattern.sub(self._name, text) if self._pattern else text

    def _name(self, found: re.Match[str]) -> str:
        return FORGOTTEN if name_key(found[0]) in self._keys else found[0]


def forgotten_ids(directory: Directory) -> set[str]:
    return {removal.id for removal in directory.of(Removal).values() if removal.forgotten}


def scrub(
    store: Store,
    directory: Directory,
    ids: Collection[str],
    names: Iterable[str] = (),
    clues: Iterable[LogEntry] = (),
) -> int:
    """Scrubs the whole log, and returns how many entries it changed. `clues` may show more of their names."""
    with store.database.transaction():
        scrubber, entries = search_log(store, directory, ids, names, clues)
        changed = [(number, new) for number, old in entries if (new := scrubber.entry(old)) is not old]
        store.audit.put(changed)
    return len(changed)


def search_log(
    store: Store,
    directory: Directory,
    ids: Collection[str],
    names: Iterable[str] = (),
    clues: Iterable[LogEntry] = (),
) -> tuple[Scrubber, list[tuple[int, LogEntry]]]:
    """Their scrubber, and the entries that are about them or name them. Each distinct text is read once."""
    audit = store.audit
    with store.database.transaction():
        own, logged = (
            (entry for _, entry in audit.read(LogFilter(people=ids), limit=-1)),
            audit.names_of_others(ids),
        )
        others = chain(logged, (person.name for person in directory.people.values()))
        scrubber = Scrubber(ids, chain(clues, own), names, others)
        likely = audit.having(ids, list(filter(scrubber.names_them, logged | audit.free_texts())))
    return scrubber, [
        (n, each) for n, each in likely if scrubber.is_about(each) or scrubber.entry(each) is not each
    ]


def is_still_named(store: Store, ids: Collection[str]) -> bool:
    entries = store.audit.read(LogFilter(people=ids), limit=-1)
    return any(entry.person not in (None, FORGOTTEN) for _, entry in entries)


def _any_of(names: Collection[str]) -> re.Pattern[str] | None:
    if not names:
        return None
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.compile(f"(?<!{_SPACED_LETTER})(?:{longest_first})(?!{_SPACED_LETTER})", re.IGNORECASE)
