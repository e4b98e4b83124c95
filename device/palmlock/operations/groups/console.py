"""Logging in to the console."""

from msgspec import Struct
from msgspec.structs import replace

from palmlock.access.operators import OWNER_NAME, Operator, Role
from palmlock.errors import Forbidden, UserError
from palmlock.operations.groups.base import OperationGroup
from palmlock.operations.table import operation
from palmlock.text import name_key

MAX_HASH = 1000
PASSWORD_STATE = "console_password"  # Format 1 has it under this name too, so it outlasts a rollback.


class Account(Struct, frozen=True):
    """An operator, or the owner who has the door's own password."""

    id: str
    name: str
    role: Role
    password_hash: str

    @classmethod
    def of_owner(cls, hashed: str) -> "Account":
        return cls(OWNER_NAME, OWNER_NAME, Role.OWNER, hashed)


def checked_hash(hashed: str) -> str:
    if not 0 < len(hashed) <= MAX_HASH:
        raise UserError("that is not a password hash")
    return hashed


class ConsoleOperations(OperationGroup):
    prefix = "console"

    @operation(Role.OWNER, offered=False)
    def password_hash(self) -> str | None:
        return self.call.store.get_state(PASSWORD_STATE)

    @operation(Role.OWNER)
    def set_password_hash(self, hashed: str) -> None:
        """Sets the door's own password, which is the owner's."""
        self._set_own(hashed)

    @operation(Role.OWNER, offered=False)
    def account(self, id_or_name: str) -> Account | None:
        """No name is the owner's."""
        if name_key(id_or_name) in ("", OWNER_NAME):
            hashed = self.call.store.get_state(PASSWORD_STATE)
            return Account.of_owner(hashed) if hashed else None
        directory = self.call.directory
        found = directory.of(Operator).get(id_or_name) or directory.named(Operator, id_or_name)
        return Account(found.id, found.name, found.role, found.password_hash) if found else None

    @operation(None, offered=False)
    def change_password(self, account: str, present: str, hashed: str) -> None:
        """Any role may change the password whose `present` hash they hold, which is only their own."""
        operator = self.call.directory.of(Operator).get(account)
        if present != (operator.password_hash if operator else self.call.store.get_state(PASSWORD_STATE)):
            raise Forbidden("that password has been changed meanwhile")
        if operator is None:
            self._set_own(hashed)
            return
        with self.call.change() as change:
            operator = self.call.find(Operator, account)
            change.put(replace(operator, password_hash=checked_hash(hashed)))
            change.log("operator_password_set", reason=operator.name)

    def _set_own(self, hashed: str) -> None:
        self.call.store.set_state(
            PASSWORD_STATE, checked_hash(hashed), [self.call.entry("console_password_set")]
        )
