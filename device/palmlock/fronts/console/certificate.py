"""The console's own certificate, for owners who have no authority to get one from."""

from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from palmlock.errors import UserError
from palmlock.fronts.console.hosts import host_names
from palmlock.settings.console import ConsoleSettings
from palmlock.store.files import written_whole

FILE_NAME = "console.pem"  # the key, then the certificate
# A Pi may not know the date when it first starts, and trust rests on the fingerprint, so the dates are fixed.
_VALID_FROM, _VALID_UNTIL = datetime(2020, 1, 1, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC)


def certificate_files(
    settings: ConsoleSettings, data_folder: Path, *, renew: bool = False
) -> tuple[Path, Path]:
    """The certificate and its key: the owner's, or else self-signed ones, which are made on first use."""
    if settings.certificate and settings.private_key:
        return settings.certificate, settings.private_key
    path = data_folder / FILE_NAME
    try:
        if renew or not path.exists():
            _make(path, host_names(settings), settings.address)
    except OSError as error:
        raise UserError(f"cannot write the console's certificate {path}: {error.strerror}") from None
    return path, path


def fingerprint(path: Path) -> str:
    """SHA-256, as a browser's certificate viewer shows it."""
    try:
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
    except OSError as error:
        raise UserError(f"cannot read the console's certificate {path}: {error.strerror}") from None
    except ValueError:
        raise UserError(f"the console's certificate {path} is not a PEM certificate") from None
    return certificate.fingerprint(hashes.SHA256()).hex(" ").upper()


def _make(path: Path, names: list[str], address: str) -> None:
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "palmlock console")])
    addresses = [ip_address(text) for text in dict.fromkeys(["127.0.0.1", "::1", address])]
    alternatives: list[x509.GeneralName] = [x509.DNSName(name) for name in names if name.isascii()]
    alternatives += [x509.IPAddress(one) for one in addresses if not one.is_unspecified]
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(_VALID_FROM)
        .not_valid_after(_VALID_UNTIL)
        .add_extension(x509.SubjectAlternativeName(alternatives), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    with written_whole(path, like_folder=True) as file:
        file.write(secret + certificate.public_bytes(pem))
