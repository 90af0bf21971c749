"""Validates an endpoint's client certificate, and loads it into an SSL context. No error message quotes the key."""

import os
import re
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes

from pombo_core.model.errors import InvalidInputError

MAX_PEM_BYTES = {"certificate": 16_000, "key": 7_000}
"""Each limit fits a pipe's buffer. The key's limit is enough for an RSA key of 8,192 bits."""
_PEM_BLOCK = re.compile(r"-----BEGIN ([A-Z ]{1,40})-----([^-]*)-----END \1-----")
_CLOCK_SKEW = timedelta(minutes=5)
"""How far the issuer's clock may differ from Pombo's."""
_PEM = serialization.Encoding.PEM
_FD_DIRECTORY = "/proc/self/fd" if sys.platform == "linux" else "/dev/fd"


def validate_certificate(fields: dict[str, str], now: datetime) -> dict[str, str]:
    """Returns the keyring's fields: the chain with the leaf first, the key, and the details that responses show."""
    chain, key = _parse_chain(fields["certificate"]), _parse_private_key(fields["key"])
    try:
        leaf = next((certificate for certificate in chain if certificate.public_key() == key.public_key()), None)
        subject = leaf.subject.rfc4514_string() if leaf else ""
    except ValueError, UnsupportedAlgorithm:
        raise _build_certificate_error(
            "certificate", "The certificate is corrupt, or uses an unsupported algorithm. Provide another one."
        ) from None
    if leaf is None:
        raise _build_certificate_error(
            "key", "The key does not match the certificate. Provide the private key that it was issued for."
        )
    if leaf.not_valid_after_utc <= now:
        message = f"The certificate expired on {leaf.not_valid_after_utc:%Y-%m-%d}. Provide a renewed one."
        raise InvalidInputError("certificate_expired", message, param="client_certificate.certificate")
    if leaf.not_valid_before_utc > now + _CLOCK_SKEW:
        message = f"The certificate is not valid until {leaf.not_valid_before_utc:%Y-%m-%d %H:%M} UTC. Save it then."
        raise _build_certificate_error("certificate", message)
    stored_fields = {
        "certificate": "".join(
            certificate.public_bytes(_PEM).decode()
            for certificate in sorted(chain, key=lambda certificate: certificate != leaf)
        ),
        "key": key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()).decode(),
        "subject": subject[:256],
        "expires_at": f"{leaf.not_valid_after_utc:%Y-%m-%dT%H:%M:%SZ}",
    }
    try:
        load_client_certificate(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), stored_fields)
    except ssl.SSLError as error:
        reason = (error.reason or "unknown reason").lower().replace("_", " ")
        raise _build_certificate_error(
            "certificate", f"OpenSSL rejects the certificate: {reason}. Provide another one."
        ) from None
    return stored_fields


def load_client_certificate(context: ssl.SSLContext, stored_fields: dict[str, str]) -> None:
    with (
        _open_pipe_path(stored_fields["certificate"]) as certificate_path,
        _open_pipe_path(stored_fields["key"]) as key_path,
    ):
        context.load_cert_chain(certificate_path, key_path)


@contextmanager
def _open_pipe_path(text: str) -> Iterator[str]:
    """Yields the path of a pipe that holds `text`. `ssl` reads keys only from paths, and keys must not reach disk."""
    read_fd, write_fd = os.pipe()
    with open(read_fd, "rb"):
        with open(write_fd, "wb") as pipe:
            pipe.write(text.encode())
        yield f"{_FD_DIRECTORY}/{read_fd}"


def _parse_chain(text: str) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(_extract_pem_blocks(text, "CERTIFICATE", "certificate"))
    except ValueError, x509.InvalidVersion:
        raise _build_certificate_error(
            "certificate", "The certificate must be in PEM format, beginning with -----BEGIN CERTIFICATE-----."
        ) from None


def _parse_private_key(text: str) -> PrivateKeyTypes:
    if re.search("BEGIN ENCRYPTED|Proc-Type: 4,ENCRYPTED", text):
        raise _build_certificate_error(
            "key", "The key has a passphrase. Remove it first, for example with `openssl pkey -in key.pem`."
        )
    try:
        return serialization.load_pem_private_key(_extract_pem_blocks(text, "PRIVATE KEY", "key"), password=None)
    except ValueError, TypeError, UnsupportedAlgorithm:
        raise _build_certificate_error(
            "key", "The key must be in PEM format, beginning with -----BEGIN PRIVATE KEY-----."
        ) from None


def _extract_pem_blocks(text: str, block_type: str, field: str) -> bytes:
    """Returns the PEM blocks of `block_type`, repairing indentation, joined lines and escaped newlines."""
    pem = ""
    for label, content in _PEM_BLOCK.findall(text):
        if label.endswith(block_type):
            lines = re.findall(".{1,64}", re.sub(r"\s|\\[rn]", "", content))
            pem += "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----\n"])
    if (size := len(pem.encode())) > MAX_PEM_BYTES[field]:
        raise _build_certificate_error(field, f"The {field} has {size:,} bytes; the limit is {MAX_PEM_BYTES[field]:,}.")
    return pem.encode()


def _build_certificate_error(field: str, message: str) -> InvalidInputError:
    return InvalidInputError("invalid_certificate", message, param=f"client_certificate.{field}")
