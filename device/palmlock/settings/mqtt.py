"""The [mqtt] section: Home Assistant, and many doors on one broker."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from palmlock.settings.section import Section, within

# Home Assistant allows only these characters in the ids of a discovery topic.
_LEVEL = r"[A-Za-z0-9_-]{1,64}"
_PREFIX = rf"^{_LEVEL}(/{_LEVEL}){{0,7}}\Z"


class MqttSettings(Section, frozen=True):
    enabled: Annotated[bool, "Connect to the broker."] = False
    door_id: Annotated[
        Annotated[str, Meta(pattern=rf"^{_LEVEL}\Z")] | None,
        "This door's name in topics: letters, digits, `_` and `-`. Each door needs its own.",
    ] = None
    door_name: Annotated[
        Annotated[str, Meta(min_length=1, max_length=100)] | None,
        "The name in Home Assistant; `door_id` if not given.",
    ] = None
    host: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.:%-]{1,253}\Z"), "The broker's name or address."] = (
        "localhost"
    )
    port: Annotated[Annotated[int, within(1, 65535)] | None, "1883, or 8883 with `tls`, if not given."] = None
    username: Annotated[Annotated[str, Meta(min_length=1, max_length=256)] | None, "The broker account."] = (
        None
    )
    password_file: Annotated[Path | None, "A file whose first line is the account's password."] = None
    tls: Annotated[bool, "Encrypt the connection and verify the broker's certificate."] = False
    ca_file: Annotated[Path | None, "The authority to trust; the system's if not given."] = None
    certificate: Annotated[Path | None, "This door's client certificate, if the broker asks."] = None
    private_key: Annotated[Path | None, "The unencrypted PEM key of that certificate."] = None
    topic_prefix: Annotated[str, Meta(pattern=_PREFIX), "Topics are `topic_prefix/door_id/...`."] = "palmlock"
    discovery_prefix: Annotated[str, Meta(pattern=_PREFIX), "Where Home Assistant looks for new devices."] = (
        "homeassistant"
    )
    remote_unlock: Annotated[
        bool, "Obey fresh commands to unlock, stand open or end a lockdown. Requires a broker login."
    ] = False

    @property
    def broker_port(self) -> int:
        return self.port or (8883 if self.tls else 1883)

    @property
    def logs_in(self) -> bool:
        """Without a login, the broker takes commands from anyone."""
        return bool(self.password_file or self.certificate)

    def check_together(self) -> None:
        if self.enabled and self.door_id is None:
            raise ValueError('door_id is required, and must differ from door to door: door_id = "front"')
        if self.password_file and not self.username:
            raise ValueError("password_file is given without username")
        if (self.certificate is None) != (self.private_key is None):
            raise ValueError("certificate and private_key must be given together")
        if (self.ca_file or self.certificate) and not self.tls:
            raise ValueError("ca_file or certificate is given but not used: set tls = true")
        if self.remote_unlock and not self.logs_in:
            raise ValueError(
                "remote_unlock requires username and password_file, or a certificate: "
                "on a broker without logins anyone could open the door"
            )
