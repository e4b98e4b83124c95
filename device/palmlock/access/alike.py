"""Thousands of people share a few sets of rights, so what follows from those is worked out once for each."""

from collections.abc import Callable
from operator import attrgetter
from typing import TypeVar

from palmlock.access.model import Person

T = TypeVar("T")
_rights_of = attrgetter("groups", "admin", "suspended", "hours", "starts", "expires")


def once_per_rights(work: Callable[[Person], T]) -> Callable[[Person], T]:
    """`work` may read no more of a person than barred() does."""
    known: dict[object, T] = {}

    def answer(person: Person) -> T:
        try:
            return known[rights := _rights_of(person)]
        except KeyError:
            return known.setdefault(rights, work(person))

    return answer
