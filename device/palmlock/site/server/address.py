"""Where a site's server is. Off this machine, it is only ever reached over TLS with its name verified."""

import ipaddress
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from palmlock.errors import UserError
from palmlock.operations.site_views import ServerAddress

MAX_URL, MAX_AUTHORITY = 4000, 2**20
_KEPT = {"host", "hostaddr", "port", "dbname", "user", "password", "options", "channel_binding"}
_OURS = {"sslmode", "sslrootcert", "connect_timeout", "target_session_attrs", "application_name"}
# The running door has another environment, so these are read once, with the URL.
_ENVIRONMENT = {"PGHOST": "host", "PGPORT": "port", "PGUSER": "user", "PGPASSWORD": "password"}
_EXAMPLE = "postgresql://USER:PASSWORD@HOST/DATABASE"


def parse_address(url: str) -> ServerAddress:
    """It reads the certificate that the URL names, so call it as the user who typed the URL."""
    try:
        options = {name: str(value) for name, value in conninfo_to_dict(url[:MAX_URL].strip()).items()}
    except (ProgrammingError, UnicodeError):  # Its message may quote the password.
        options = {}
    if not options or len(url) > MAX_URL:
        raise UserError(f"that is not a PostgreSQL address: write it as {_EXAMPLE}")
    if unknown := options.keys() - _KEPT - _OURS:
        raise UserError(f"a site's address cannot have {', '.join(sorted(unknown))}")
    options = {name: os.environ[key] for key, name in _ENVIRONMENT.items() if key in os.environ} | options
    root = options.get("sslrootcert", "system")
    kept = {name: value for name, value in options.items() if name in _KEPT}
    address = ServerAddress(kept, None if root == "system" else _certificate(Path(root).expanduser()))
    if not is_local(address) and options.get("sslmode") in ("disable", "allow"):
        raise UserError("a server on another machine needs TLS: leave sslmode out of the address")
    return address


def check_login(address: ServerAddress) -> None:
    """Raises ValueError unless it is what `parse_address` and a new login would have made."""
    if unknown := address.options.keys() - _KEPT:
        raise ValueError(f"its server cannot have {', '.join(sorted(unknown))}")
    if lacking := [name for name in ("user", "password", "dbname") if not address.options.get(name)]:
        raise ValueError(f"its server has no {lacking[0]}")
    if any("\0" in value for value in address.options.values()):  # libpq would drop all that follows
        raise ValueError("its server holds a NUL")


def is_local(address: ServerAddress) -> bool:
    hosts = address.options.get("hostaddr") or address.options.get("host", "")
    return all(map(_is_loopback, hosts.split(",")))


def described(address: ServerAddress) -> str:
    port = address.options.get("port")
    return (
        f"{address.options.get('host', 'localhost')}{f':{port}' if port else ''}/{address.options['dbname']}"
    )


@contextmanager
def parameters(address: ServerAddress) -> Iterator[dict[str, str]]:
    """libpq wants the certificate as a file, and the card may be read-only, so it gets one in memory."""
    options = {"host": "", "hostaddr": ""} | address.options  # so that no PGHOST sends it elsewhere
    if address.authority:
        with os.fdopen(os.memfd_create("authority"), "w") as file:
            file.write(address.authority)
            file.flush()
            yield options | {"sslmode": "verify-full", "sslrootcert": f"/proc/self/fd/{file.fileno()}"}
    elif is_local(address):
        yield options
    else:
        # "system" would be where the OpenSSL inside psycopg's wheel was built, which is not Debian's place.
        roots = ssl.get_default_verify_paths().cafile or "/etc/ssl/certs/ca-certificates.crt"
        yield options | {"sslmode": "verify-full", "sslrootcert": roots}


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in ("", "localhost") or host.startswith(("/", "@"))


def _certificate(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_AUTHORITY)
    except OSError as error:
        raise UserError(f"cannot read the server's certificate {path}: {error.strerror}") from None
    if "-----BEGIN CERTIFICATE-----" not in text or "PRIVATE KEY" in text:
        raise UserError(f"{path} must hold the server's certificate in PEM form, and no private key")
    return text
