"""Which operations the API serves, how they fail, and the OpenAPI description of both."""

import inspect
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from palmlock.access.operators import Role
from palmlock.errors import Forbidden, NeedsConfirmation, NotFound, Outdated, Refused, UserError
from palmlock.operations import all_operations
from palmlock.operations.groups.tokens import HIGHEST_ROLE
from palmlock.operations.table import Operation, PackedSample, PassedFile
from palmlock.store import StoreError

PREFIX = "/api/v1"
# An error's status, and its name in the answer. The first class that fits counts.
FAILURES: dict[type[UserError], tuple[int, str]] = {
    Forbidden: (403, "forbidden"),
    NotFound: (404, "not_found"),
    NeedsConfirmation: (409, "needs_confirmation"),
    Outdated: (409, "outdated"),
    Refused: (409, "refused"),
    StoreError: (503, "store_failed"),
    UserError: (422, "not_done"),
}
_MEANINGS = {
    400: "The body is not JSON of the described form.",
    401: "The token is missing, wrong or revoked.",
    403: "The token's role does not allow this.",
    404: "Nothing has that name or id.",
    409: "Nothing was done: it needs `confirmed`, the `revision` is out of date, or an enrolment is refused.",
    413: "The body is too large.",
    422: "Nothing was done, for the reason in `message`.",
    503: "The door's store has failed.",
}


class ApiError(msgspec.Struct):
    error: str
    message: str


@cache
def served() -> dict[str, Operation[..., Any]]:
    """Not those that need an owner, nor those that take files or samples."""
    local = {PackedSample.__name__, PassedFile.__name__}
    return {
        name: operation
        for name, operation in sorted(all_operations().items())
        if operation.offered
        and HIGHEST_ROLE.covers(operation.role)
        and local.isdisjoint(msgspec.json.schema_components([operation.arguments])[1])
    }


@cache
def openapi() -> dict[str, Any]:
    operations = list(served().values())
    types = [
        ApiError,
        *(kind for operation in operations for kind in (operation.arguments, operation.result)),
    ]
    (error, *schemas), components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    description = {
        "openapi": "3.1.0",
        "info": {"title": "palmlock", "version": version("palmlock")},
        "security": [{"token": []}],
        "paths": {
            f"{PREFIX}/{operation.name}": {"post": _described(operation, arguments, result, error)}
            for operation, arguments, result in zip(operations, schemas[::2], schemas[1::2], strict=True)
        },
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
    return msgspec.json.decode(msgspec.json.encode(description))  # Defaults may be tuples.


def _described(operation: Operation[..., Any], arguments: object, result: object, error: object) -> object:
    answer = {
        "type": "object",
        "properties": {"result": result, "warnings": {"type": "array", "items": {"type": "string"}}},
        "required": ["result", "warnings"],
    }
    return {
        "operationId": operation.name,
        "tags": [operation.name.partition(".")[0]],
        "description": inspect.getdoc(operation.body) or "",
        "x-roles": [str(role) for role in Role if HIGHEST_ROLE.covers(role) and role.covers(operation.role)],
        "requestBody": _json(arguments) | {"required": _needs_arguments(operation)},
        "responses": {
            "200": _json(answer) | {"description": "Done."},
            **{str(code): _json(error) | {"description": meaning} for code, meaning in _MEANINGS.items()},
        },
    }


def _needs_arguments(operation: Operation[..., Any]) -> bool:
    return any(field.required for field in msgspec.structs.fields(operation.arguments))


def _json(schema: object) -> dict[str, object]:
    return {"content": {"application/json": {"schema": schema}}}
