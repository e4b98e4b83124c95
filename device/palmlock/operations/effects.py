"""What a change does to people's access, so that none is widened or narrowed in silence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from palmlock.access.alike import once_per_rights
from palmlock.access.membership import access_in_words
from palmlock.text import name_key, some

if TYPE_CHECKING:
    from palmlock.operations.call import Change


def effects(change: Change, zone: str, people: Iterable[str] | None = None) -> list[str]:
    """A sentence for each kind of change of access, which names whose it is. `people` are ids."""
    before, after = change.before.people, change.after.people
    had = once_per_rights(lambda person: access_in_words(change.before, person, zone))
    has = once_per_rights(lambda person: access_in_words(change.after, person, zone))
    affected: dict[tuple[str, str], list[str]] = defaultdict(list)
    for key in after if people is None else people:
        if key in before and key in after and (was := had(before[key])) != (now := has(after[key])):
            affected[was, now].append(after[key].name)
    return [
        f"{some(sorted(names, key=name_key))}: was {was}; now {now}."
        for (was, now), names in affected.items()
    ]


def ask_about_effects(change: Change, zone: str) -> list[str]:
    """For a change that reaches people whom the caller did not name."""
    if told := effects(change, zone):
        change.questions.append(f"This changes when people may enter. {some(told, separator=' ')} Go on?")
    return told
