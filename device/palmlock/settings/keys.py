"""The keys of a table: what each takes, and how a typed value becomes one of those."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import msgspec
from msgspec import inspect

from palmlock.settings.section import Section

_YES_OR_NO = dict.fromkeys(("yes", "y", "on", "t"), True) | dict.fromkeys(("no", "n", "off", "f"), False)
_KINDS: dict[type, str] = {
    inspect.BoolType: "true or false",
    inspect.StrType: "text",
    inspect.FloatType: "a number",
    inspect.CustomType: "a path",
}


class SettingsKey(NamedTuple):
    kind: Any
    checks: list[Callable[[Any], Any]]
    meaning: str
    default: Any

    @property
    def allowed(self) -> str:
        return _in_words(inspect.type_info(self.kind))

    def read(self, typed: object) -> Any:
        """Raises ValidationError if it is not allowed. A number or a yes may be in quotes."""
        if self.kind is bool and isinstance(typed, str):
            typed = _YES_OR_NO.get(typed.lower(), typed)
        value = msgspec.convert(typed, self.kind, strict=False, dec_hook=lambda _, text: Path(text))
        numbers = [each for each in value if type(each) is float] if isinstance(value, tuple) else []
        if (value is None and typed is not None) or not all(map(math.isfinite, numbers)):
            raise msgspec.ValidationError("null, nan and inf are no values")
        return value


def keys_of(section: type[Section]) -> dict[str, SettingsKey | type[Section]]:
    """Its keys, and the tables within it."""
    found: dict[str, SettingsKey | type[Section]] = {}
    for field in msgspec.structs.fields(section):
        if get_origin(field.type) is Annotated:
            kind, *notes, meaning = get_args(field.type)
            bounds = [note for note in notes if isinstance(note, msgspec.Meta)]
            kind = Annotated[kind, *bounds] if bounds else kind
            found[field.name] = SettingsKey(kind, list(filter(callable, notes)), meaning, field.default)
        elif isinstance(field.default, Section):
            found[field.name] = field.type
    return found


def dotted_keys(section: type[Section], prefix: str = "") -> dict[str, SettingsKey]:
    """Every key that holds a value, in it and below it."""
    found: dict[str, SettingsKey] = {}
    for name, key in keys_of(section).items():
        found |= (
            {prefix + name: key} if isinstance(key, SettingsKey) else dotted_keys(key, f"{prefix}{name}.")
        )
    return found


def _in_words(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType():  # TOML has no way to write the None.
            return _in_words(kind.types[0])
        case inspect.LiteralType():
            return ", ".join(f'`"{choice}"`' for choice in kind.values)
        case inspect.TupleType():
            return f"a list of {len(kind.item_types)}, each {_in_words(kind.item_types[0])}"
        case inspect.VarTupleType():
            return f"a list of {_in_words(kind.item_type)}"
        case inspect.IntType() | inspect.FloatType() if kind.le is not None:
            lowest = f"{kind.ge:.10g}" if kind.gt is None else f"above {kind.gt:g}, up"
            return f"{lowest} to {kind.le:.10g}"
    return _KINDS[type(kind)]
