"""The [console] section: the web page that the daemon serves."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from palmlock.settings.section import Section, within

HostName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?\Z", max_length=253)]


def _ip_address(typed: str) -> str:
    return str(ip_address(typed))


def _unprivileged(port: int) -> int:
    if 0 < port < 1024:
        raise ValueError(f"the service may not listen on {port}, or any port below 1024: use 8470 or 8443")
    return port


class ConsoleSettings(Section, frozen=True):
    enabled: Annotated[bool, "Serve the console."] = False
    address: Annotated[str, _ip_address, "The IP address to listen on. Any but loopback requires `tls`."] = (
        "127.0.0.1"
    )
    port: Annotated[
        int, within(0, 65535), _unprivileged, "The port to listen on, from 1024 up; 0 takes any free one."
    ] = 8470
    tls: Annotated[bool, "Serve HTTPS, with a self-signed certificate unless one is named."] = False
    certificate: Annotated[Path | None, "Your own certificate chain, as a PEM file."] = None
    private_key: Annotated[Path | None, "The unencrypted PEM key of that certificate."] = None
    host_names: Annotated[
        tuple[HostName, ...],
        "DNS names that reach this door, besides localhost and the machine's own name.",
    ] = ()
    idle_minutes: Annotated[int, within(1, 720), "A login ends after this long without use."] = 30

    def check_together(self) -> None:
        if not ip_address(self.address).is_loopback and not self.tls:
            raise ValueError(f"address {self.address} is not loopback, so it requires TLS: set tls = true")
        if (self.certificate is None) != (self.private_key is None):
            raise ValueError("certificate and private_key must be given together")
        if self.certificate and not self.tls:
            raise ValueError("certificate is given but not used: set tls = true")
