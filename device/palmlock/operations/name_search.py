"""Finding and ordering names as people type and expect them."""

import re
import unicodedata
from collections.abc import Callable
from itertools import filterfalse
from weakref import WeakKeyDictionary

from palmlock.access.directory import Directory
from palmlock.access.model import Person
from palmlock.text import MAX_NAME, name_key

# Letters that Unicode does not take apart into a plain one and a mark, and the kinds of apostrophe.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("'`\u2018\u2019\u02bb\u02bc\u2032")
)
_SEPARATORS = re.compile(r"[\s,.;\-\u2010-\u2015\u3001\u060c]+")
_NUMBER = re.compile(r"\d+")
_in_order: WeakKeyDictionary[Directory, list[tuple[str, Person]]] = WeakKeyDictionary()


def folded(name: str) -> str:
    """Without case, accents or apostrophes."""
    if not name.isascii():
        letters = unicodedata.normalize("NFD", name_key(name.replace("\u00b4", "")))
        name = "".join(filterfalse(unicodedata.combining, letters))
    name = name.lower()
    return name if name.isascii() and "'" not in name and "`" not in name else name.translate(_PLAIN)


def sort_key(name: str) -> tuple[str, str]:
    """Accents count last, and 7 comes before 35."""
    return _NUMBER.sub(lambda number: number[0].zfill(20), folded(name)), name


def matcher(typed: str) -> Callable[[str], bool]:
    """Tests a folded name for every typed word, in any order."""
    words = set(_SEPARATORS.split(folded(typed[: 2 * MAX_NAME])))
    return lambda name: all(word in name for word in words)


def people_found(directory: Directory, typed: str = "") -> list[Person]:
    """By name or employee number, in order. A directory never changes, so it is sorted once."""
    if (everyone := _in_order.get(directory)) is None:
        people = sorted(directory.people.values(), key=lambda person: sort_key(person.name))
        everyone = _in_order[directory] = [(folded(f"{p.name} {p.employee_number or ''}"), p) for p in people]
    matches = matcher(typed)
    return [person for text, person in everyone if not typed or matches(text)]
