"""Reads the settings file, and words its mistakes for the person who typed it."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from msgspec import ValidationError
from msgspec.structs import replace

from palmlock.errors import UserError
from palmlock.settings.keys import SettingsKey, dotted_keys, keys_of
from palmlock.settings.model import Settings
from palmlock.settings.places import settings_file
from palmlock.settings.section import Section
from palmlock.text import some

S = TypeVar("S", bound=Section)
MAX_BYTES = 256 * 1024
MAX_LINE = 10_000  # bytes; tomllib's time grows with the square of a dotted key's length
MAX_MISTAKES = 20


def load_settings(path: Path | None = None) -> Settings:
    """The settings in `path`, else in the data folder's settings file, else the defaults."""
    path = path or settings_file()
    if path is None:
        return Settings()
    return replace(parse_settings(_read(path), source=str(path)), file=path.absolute())


def parse_settings(tables: Mapping[str, Any], source: str = "settings") -> Settings:
    """One error names the mistakes together."""
    mistakes: list[str] = []
    settings = _table(Settings, tables, "", mistakes)
    if mistakes:
        raise UserError(f"{source}: " + some(mistakes, MAX_MISTAKES, separator="; "))
    return settings


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise UserError(f"{path}: a settings file may hold at most {MAX_BYTES // 1024} kB")
        if any(len(line) > MAX_LINE for line in content.splitlines()):
            raise UserError(f"{path}: a line may hold at most {MAX_LINE // 1000} kB")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise UserError(f"cannot read the settings file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text: save it again as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error!s:.300}") from None


def _table(section: type[S], typed: Mapping[str, Any], place: str, mistakes: list[str]) -> S:
    keys, values, earlier = keys_of(section), {}, len(mistakes)
    for name, value in typed.items():
        key, dotted = keys.get(name), f"{place}.{name}" if place else name
        if key is None:
            shown = dotted[:100]
            mistakes.append(
                f"unknown key {shown}{_suggestion(shown) if len(mistakes) < MAX_MISTAKES else ''}"
            )
        elif isinstance(key, SettingsKey):
            values[name] = _value(key, value, dotted, mistakes)
        elif isinstance(value, Mapping):
            values[name] = _table(key, value, dotted, mistakes)
        else:
            mistakes.append(
                f"{_shown(dotted, value)}: must be a table, which begins with the line [{dotted}]"
            )
    table = section(**values)
    if len(mistakes) == earlier:
        try:
            table.check_together()
        except ValueError as misfit:
            mistakes.append(f"{place}: {misfit!s:.600}".removeprefix(": "))
    return table


def _value(key: SettingsKey, typed: object, dotted: str, mistakes: list[str]) -> object:
    try:
        value = key.read(typed)
        for check in key.checks:
            value = check(value)
    except ValidationError as error:
        if isinstance(typed, bool) and type(key.default) in (int, float):
            mistakes.append(f"{dotted}: must be a number, not {str(typed).lower()}")
        else:
            detail = f" ({error})" * (key.allowed == "text" or isinstance(typed, list))
            mistakes.append(f"{_shown(dotted, typed)}: it takes " + (key.allowed + detail).replace("`", ""))
    except ValueError as error:
        mistakes.append(f"{dotted}: {error!s:.300}")
    else:
        return value
    return key.default


def _shown(dotted: str, typed: object) -> str:
    return dotted if isinstance(typed, Mapping) or "password" in dotted else f"{dotted} = {typed!r:.60}"


def _suggestion(key: str) -> str:
    import difflib

    keys = list(dotted_keys(Settings))
    misplaced = [known for known in keys if known.rpartition(".")[2] == key.rpartition(".")[2].lower()]
    close = difflib.get_close_matches(key.lower(), misplaced or [*keys, *keys_of(Settings)], n=1, cutoff=0.5)
    return f" (did you mean {close[0]}?)" if close else ""
