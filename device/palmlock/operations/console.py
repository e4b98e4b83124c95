"""The console's password."""

from palmlock.errors import UserError
from palmlock.operations.site import Acting

MAX_HASH = 1000
_STATE = "console_password"


class ConsoleOperations(Acting):
    def password_hash(self) -> str | None:
        return self._store.get_state(_STATE)

    def set_password_hash(self, hashed: str) -> None:
        if not 0 < len(hashed) <= MAX_HASH:
            raise UserError("that is not a password hash")
        with self._store.transaction():
            self._store.set_state(_STATE, hashed)
            self._audit("console_password_set")
