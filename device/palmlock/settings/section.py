"""The base of every table in the settings file."""

from msgspec import Meta, Struct


class Section(Struct, frozen=True):
    """A key is a field annotated with its bounds, any checks, and last its meaning, which the manual repeats.

    A check takes the value, and returns it or raises ValueError.
    """

    def check_together(self) -> None:
        """Raises ValueError if keys that are each right do not fit one another."""


def within(lowest: float, highest: float) -> Meta:
    return Meta(ge=lowest, le=highest)
