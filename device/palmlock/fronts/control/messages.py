"""The control socket's address and messages: one JSON request a connection, and one JSON reply.

A file travels as its descriptor beside the request, so the daemon reads or writes only what the caller
could open.
"""

import io
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from palmlock import errors
from palmlock.errors import UserError
from palmlock.operations import all_operations
from palmlock.operations.table import Operation, PackedSample, PassedFile

VERSION = 2
SOCKET = "control.sock"
MAX_REQUEST = 8 * 2**20
MAX_READINGS = 256  # of all the samples in one request
MAX_FILES = 2
_MAX_ADDRESS = 107  # bytes in sockaddr_un


class Versioned(msgspec.Struct):
    version: int


class Request(Versioned, forbid_unknown_fields=True):
    operation: str
    arguments: msgspec.Raw
    sudo_user: str | None = None
    sent: float = 0.0  # on the monotonic clock, which all processes of a machine share


class Reply(msgspec.Struct, omit_defaults=True):
    result: msgspec.Raw = msgspec.Raw(b"null")
    warnings: list[str] = []
    error: str | None = None
    kind: str | None = None  # the error's class, if it is one of palmlock.errors


@contextmanager
def address(folder: Path) -> Iterator[str]:
    """A name for the folder's socket that fits a socket address, however long the folder's path is."""
    if len(os.fsencode(folder / SOCKET)) <= _MAX_ADDRESS:
        yield str(folder / SOCKET)
        return
    descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{descriptor}/{SOCKET}"
    finally:
        os.close(descriptor)


def encode_request(operation: Operation[..., Any], arguments: Mapping[str, Any]) -> tuple[bytes, list[int]]:
    """The request's line, and the descriptors that go with it."""
    descriptors: list[int] = []

    def packed(value: Any) -> Any:
        if isinstance(value, io.IOBase):
            descriptors.append(value.fileno())
            return PassedFile(len(descriptors) - 1)
        if hasattr(value, "alternates"):  # a sample; importing its class would cost every command numpy
            return PackedSample([each.to_bytes() for each in (value, *value.alternates)])
        return value

    try:
        raw = msgspec.Raw(msgspec.json.encode(_each(packed, arguments)))
        request = Request(VERSION, operation.name, raw, os.environ.get("SUDO_USER"), time.monotonic())
        return msgspec.json.encode(request) + b"\n", descriptors
    except UnicodeEncodeError:
        raise UserError("the text is not valid UTF-8") from None


def decode_request(
    line: bytes, files: Sequence[BinaryIO]
) -> tuple[Request, Operation[..., Any], dict[str, Any]]:
    readings_left = MAX_READINGS

    def unpacked(value: Any) -> Any:
        nonlocal readings_left
        if isinstance(value, PassedFile):
            if not 0 <= value.place < len(files):
                raise ValueError("a file is missing")
            return files[value.place]
        if not isinstance(value, PackedSample):
            return value
        from palmlock.backup.samples import load_sample

        readings_left -= len(value.readings)
        if readings_left < 0:
            raise ValueError("too many samples")
        first, *others = map(load_sample, value.readings)
        return replace(first, alternates=tuple(others))

    try:
        if msgspec.json.decode(line, type=Versioned).version != VERSION:
            raise UserError("the command and the running door are different releases: restart the door")
        request = msgspec.json.decode(line, type=Request)
        operation = all_operations().get(request.operation)
        if operation is None or not operation.offered:
            raise ValueError(f"there is no operation {request.operation[:60]}")
        arguments = msgspec.structs.asdict(msgspec.json.decode(request.arguments, type=operation.arguments))
        return request, operation, _each(unpacked, arguments)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"malformed request: {str(error)[:200]}") from None


def result_of(operation: Operation[..., Any], reply: Reply) -> Any:
    if reply.error is not None:
        raise getattr(errors, reply.kind or "", UserError)(reply.error)
    return msgspec.json.decode(reply.result, type=operation.result)


def _each(convert: Callable[[Any], Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: [convert(item) for item in value] if isinstance(value, list | tuple) else convert(value)
        for name, value in arguments.items()
    }
