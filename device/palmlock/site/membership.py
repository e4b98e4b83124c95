"""What makes a door one of a site: the site's key, and the door's own login. The server has neither."""

from __future__ import annotations

import hashlib
import hmac
from typing import Annotated

import msgspec

from palmlock.access.model import Record
from palmlock.errors import UserError
from palmlock.operations.sharing import SiteRecord
from palmlock.operations.site_views import ServerAddress
from palmlock.site.server.address import check_login
from palmlock.site.server.connection import Connection, Unreachable
from palmlock.site.server.setup import FORMAT
from palmlock.store import Store
from palmlock.store.key import Key
from palmlock.store.records import MEMBERSHIP

Id = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{32}$")]
_DECODER = msgspec.json.Decoder(SiteRecord)


class SiteKey(Key):
    def __init__(self, secret: bytes) -> None:
        super().__init__(secret)
        self._log_key = hmac.digest(secret, b"palmlock site log", "sha256")

    def vouch(self, *fields: object) -> bytes:
        """For values that the server keeps in the clear."""
        return hashlib.blake2s(msgspec.json.encode(fields), key=self._log_key, digest_size=12).digest()

    def seal_record(self, record: Record) -> bytes:
        body = msgspec.json.encode(msgspec.structs.replace(record, revision=0))
        return self.seal(body, f"site record {record.id}")

    def open_record(self, record_id: str, sealed: bytes) -> Record | None:
        """None if it was altered. Raises msgspec.DecodeError for a kind from a newer release."""
        body = self.unseal(sealed, f"site record {record_id}")
        return None if body is None else _DECODER.decode(body)


class Membership(msgspec.Struct, frozen=True):
    site: Id
    door: Id
    secret: Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]
    server: ServerAddress

    @classmethod
    def of(cls, store: Store) -> Membership | None:
        return msgspec.convert(store.get_state(MEMBERSHIP), cls | None)

    def require(self, store: Store) -> None:
        """Call it under `store.changing`: the door may have left, or been reset, since it connected."""
        if self.of(store) != self:
            raise Unreachable("this door has left the site")

    def connect(self, if_refused: str = "this door may have been removed or replaced") -> Connection:
        try:
            server = Connection(self.server)
        except Unreachable as error:
            if self.server.options["user"] in str(error):
                raise Unreachable(f"{if_refused}: {error}") from None
            raise
        try:
            found = server.rows("SELECT id, format FROM palmlock.site")
            if [site for site, _ in found] != [self.site]:
                raise Unreachable("the database does not hold this door's site")
            if found[0][1] != FORMAT:
                raise Unreachable("the site is of a newer palmlock: upgrade this door")
        except BaseException:
            server.close()
            raise
        return server


class Invitation(msgspec.Struct, frozen=True):
    palmlock_invitation: Annotated[int, msgspec.Meta(ge=1, le=1)]  # its format
    name: str
    membership: Membership
    removed: list[str]  # so that a server which has gone back gives the new door nobody who was removed

    @classmethod
    def read(cls, text: str) -> Invitation:
        try:
            invitation = msgspec.json.decode(text, type=cls)
            check_login(invitation.membership.server)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise UserError(f"that is not a file from `palmlock site invite` ({str(error)[:100]})") from None
        return invitation

    def text(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode() + "\n"
