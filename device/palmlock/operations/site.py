"""One door's store, roster and time, which every front shares."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from palmlock.clock import Clock, SystemClock
from palmlock.errors import UserError
from palmlock.operations.access import Admission, Barred, barred
from palmlock.operations.events import Events
from palmlock.operations.roster import Roster, Snapshot
from palmlock.store import Store
from palmlock.store.audit import Entry
from palmlock.store.people import Person

if TYPE_CHECKING:
    from handid.sample import Band
    from palmlock.operations.door import Door
    from palmlock.settings.model import Settings

Moment = tuple[float, bool]  # Unix time, and whether the clock was known
_SYSTEM_CLOCK = SystemClock()


class Site:
    def __init__(
        self,
        store: Store,
        *,
        method: str = "default",
        stranger_chance: float = 1e-4,
        bands: frozenset[Band] = frozenset(),
        wall: Callable[[], float] = _SYSTEM_CLOCK.wall,
        clock_known: Callable[[], bool] = _SYSTEM_CLOCK.synchronised,
        time_zone: str | None = None,
        log_entries: int = 100_000,
    ) -> None:
        self.store = store
        self.roster = Roster(store, method, stranger_chance, frozenset(bands))
        self.events = Events()
        self.door: Door | None = None  # set by the running daemon
        self.warnings: dict[str, str] = {}  # what the fronts want status to say, each under its own key
        self.log_entries = log_entries
        self._wall = wall
        self._clock_known = clock_known
        self._zone = ZoneInfo(time_zone) if time_zone else None

    @classmethod
    def configured(cls, store: Store, settings: Settings, clock: Clock = _SYSTEM_CLOCK) -> Site:
        return cls(
            store,
            method=settings.recognition.method,
            stranger_chance=settings.recognition.stranger_chance,
            bands=frozenset(settings.cameras.bands),
            wall=clock.wall,
            clock_known=clock.synchronised,
            time_zone=settings.store.time_zone,
            log_entries=settings.store.log_entries,
        )

    def moment(self) -> Moment:
        return self._wall(), self._clock_known()

    def known_time(self) -> float | None:
        return self._wall() if self._clock_known() else None

    def local(self, unix_time: float) -> datetime:
        return datetime.fromtimestamp(unix_time, self._zone)

    def now(self) -> datetime | None:
        """The local time, or None while the clock is unknown."""
        known = self.known_time()
        return None if known is None else self.local(known)

    def iso(self, unix_time: float | None) -> str | None:
        if unix_time is None:
            return None
        return self.local(unix_time).astimezone(self._zone).isoformat(timespec="seconds")

    def admission(self, key: str) -> Admission:
        """Whether the hand that matched may enter now. Touches no disk."""
        person = self.roster.person_of(key)
        return Admission(person, barred(person, self.now()) if person else Barred.REMOVED)

    def record(
        self,
        event: str,
        *,
        actor: str | None = None,
        person: Person | str | None = None,
        reason: str | None = None,
        key: str | None = None,
        score: float | None = None,
        threshold: float | None = None,
        when: Moment | None = None,
    ) -> None:
        """Writes an audit entry. An unlock by the hand `key` also counts toward last seen and drift."""
        at, known = when or self.moment()
        who = (key and self.roster.person_of(key)) or person
        name, person_id = (who.name, who.id) if isinstance(who, Person) else (who, None)
        score, threshold = (None if value is None else float(value) for value in (score, threshold))
        with self.store.transaction():
            entry = Entry(at, known, event, actor, name, person_id, reason, score, threshold)
            self.store.audit.append([entry], keep=self.log_entries)
            if event in ("unlocked", "extended") and key and person_id:
                if known:
                    self.store.people.seen(person_id, at)
                if score is not None and threshold is not None:
                    self.roster.keep_scores(self.store.hands.matched(key, score - threshold))

    @contextmanager
    def change(self) -> Iterator[None]:
        """One transaction on people or hands. The door follows it as soon as it is committed."""
        with self.roster.changing:
            with self.store.transaction():
                yield
                snapshot = Snapshot.of(self.store) if self.roster.loaded else None
            if snapshot:
                self.roster.apply(snapshot)
        self.events.publish({"event": "people_changed"})


class Acting:
    """A group of operations, done at a site by someone."""

    def __init__(self, site: Site, actor: str) -> None:
        self._site = site
        self._store = site.store
        self._actor = actor

    def _audit(self, event: str, person: Person | None = None, reason: str | None = None) -> None:
        self._site.record(event, actor=self._actor, person=person, reason=reason)

    def _person(self, name: str) -> Person:
        if person := self._store.people.named(name):
            return person
        import difflib

        names = {person.name.casefold(): person.name for person in self._store.people.all()}
        close = difflib.get_close_matches(name[:200].casefold(), names, n=1)
        hint = f' (did you mean "{names[close[0]]}"?)' if close else ""
        raise UserError(f'nobody named "{name[:200]}" is enrolled{hint}')
