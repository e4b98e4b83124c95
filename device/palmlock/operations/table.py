"""An entry in the table of operations: its name, arguments, result and errors, and the role that it needs."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import cached_property, partial
from typing import (
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    TypeVar,
    cast,
    get_type_hints,
)

import msgspec

from palmlock.access.operators import Role
from palmlock.errors import UserError

P = ParamSpec("P")
R = TypeVar("R")

# Seconds for which the request that this thread serves waited behind other callers. The servers set it.
WAITED = ContextVar("waited", default=0.0)
PROMPT_SECONDS = 2.0


class PackedSample(msgspec.Struct, frozen=True):
    """Stands for a sample in a request: the bytes of its readings, the likeliest first."""

    readings: list[bytes]


class PassedFile(msgspec.Struct, frozen=True):
    """Stands for an open file in a request: its place among the descriptors that came with it."""

    place: int


class Performer(Protocol):
    """Carries operations out: in this process, or by asking the running door."""

    warnings: list[str]  # about operations that succeeded

    def perform(self, operation: Operation[..., Any], /, *args: Any, **kwargs: Any) -> Any: ...


class Operation(Generic[P, R]):
    """A method of a group. Calling it hands it to the group's performer."""

    def __init__(
        self,
        body: Callable[Concatenate[Any, P], R],
        role: Role | None,
        errors: tuple[type[UserError], ...],
        offered: bool,
        lengthy: bool,
        prompt: bool,
    ) -> None:
        self.body = body
        self.role = role
        self.errors = errors  # besides UserError, which any operation may raise
        self.offered = offered  # to other processes
        self.lengthy = lengthy  # It may have every hand to read or code.
        self.prompt = prompt  # It opens the door, so it is done at once or not at all.

    def __set_name__(self, group: Any, name: str) -> None:
        self.group, self.name = group, f"{group.prefix}.{name}"

    def __get__(self, group: Any, _: object = None) -> Callable[P, R]:
        return cast(Callable[P, R], self if group is None else partial(group.performer.perform, self))

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(partial(self.body, None))

    @cached_property
    def arguments(self) -> type[msgspec.Struct]:
        """The type of a request's arguments."""
        fields = [
            (name, self._types[name], *([] if parameter.default is parameter.empty else [parameter.default]))
            for name, parameter in self.signature.parameters.items()
        ]
        title = self.name.replace(".", "_").title().replace("_", "")
        return msgspec.defstruct(title, cast(Any, fields), kw_only=True, forbid_unknown_fields=True)

    @property
    def result(self) -> Any:
        return self._types["return"]

    @cached_property
    def _types(self) -> Mapping[str, Any]:
        return get_type_hints(self.body, None, {"Sample": PackedSample, "BinaryIO": PassedFile}, True)


def operation(
    role: Role | None,
    *errors: type[UserError],
    offered: bool = True,
    lengthy: bool = False,
    prompt: bool = False,
) -> Callable[[Callable[Concatenate[Any, P], R]], Operation[P, R]]:
    return lambda body: Operation(body, role, errors, offered, lengthy, prompt)
