"""Names for hands that are enrolled without one: the queue first, then numbers."""

from palmlock.store import Store

_QUEUE = "queued_names"
_NUMBER = "last_person_number"


def queued_names(store: Store) -> list[str]:
    return store.get_state(_QUEUE, [])


def set_queue(store: Store, names: list[str]) -> None:
    store.set_state(_QUEUE, names or None)


def take_name(store: Store) -> str:
    """Uses the name up, so call it inside the enrolment's transaction. A number is never given twice."""
    if queue := queued_names(store):
        set_queue(store, queue[1:])
        return queue[0]
    number = store.get_state(_NUMBER, 0) + 1
    while store.people.named(f"Person {number}"):
        number += 1
    store.set_state(_NUMBER, number)
    return f"Person {number}"
