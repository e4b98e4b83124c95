"""People's text, kept as text wherever it goes."""

import re
import unicodedata
from collections.abc import Sequence

from palmlock.errors import UserError

MAX_NAME = 100
OWN_GROUP = " (always)"  # follows a door's name, to name that door's own group
_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_FORMULA_SIGNS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def printable(text: str) -> str:
    """The text on one line, with whatever a terminal would obey spelled out as an escape."""
    if text.isprintable():
        return text
    return "".join(ascii(letter)[1:-1] if _is_control(letter) else letter for letter in text)


def spreadsheet_text(text: str) -> str:
    """The text for a CSV cell, with an apostrophe before whatever a spreadsheet would take for a formula."""
    # Where spreadsheets split at semicolons, what follows one starts a cell, whatever the quotes.
    if ";" in text:
        return ";".join(map(spreadsheet_text, text.split(";")))
    text = printable(text)
    return "'" + text if text.lstrip(' "').startswith(_FORMULA_SIGNS) else text


def from_spreadsheet(cell: str) -> str:
    """Undoes spreadsheet_text()."""
    if "'" not in cell:
        return cell
    return ";".join(
        part[1:] if part[:1] == "'" and spreadsheet_text(part[1:]) == part else part
        for part in cell.split(";")
    )


def clean_name(typed: str) -> str:
    """A person's name as it is stored: any script and punctuation, in single spacing."""
    name = " ".join(unicodedata.normalize("NFC", typed[: 10 * MAX_NAME]).split())
    if len(name) > MAX_NAME or len(typed) > 10 * MAX_NAME:
        raise UserError(f"a name may have at most {MAX_NAME} characters")
    if not name.isprintable() and any(map(_is_control, name)):
        raise UserError(f"a name may not hold control characters: {printable(name)}")
    if not name_key(name):
        raise UserError("a name may not be empty")
    return name


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing, width or invisible characters."""
    if name.isascii():
        return " ".join(name.lower().split())
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    if not folded.isprintable():
        folded = "".join(letter for letter in folded if unicodedata.category(letter) not in ("Cf", "Cs"))
    return " ".join(folded.split())


def number_key(number: str) -> str:
    """Equal for employee numbers that differ only as a spreadsheet rewrites them: 001234, 1,234, 1234.0."""
    key = name_key(number)
    if digits := re.fullmatch(r"(\d{1,3}(?:[,.' \u2019]\d{3})+|\d+)(?:[.,]00?)?", key):
        return re.sub(r"\D", "", digits[1]).lstrip("0") or "0"
    return key


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def some(items: Sequence[str], most: int = 20, *, separator: str = ", ") -> str:
    """The first of a list that may be long."""
    more = len(items) - most
    return separator.join(items[:most]) + (f" and {more:,} more" if more > 0 else "")


def _is_control(letter: str) -> bool:
    return unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") or letter in _REORDERING
