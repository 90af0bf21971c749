"""Builds client certificates in the format that the API accepts."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def issue_client_certificate(authority, name="client", expires_in_days=365, starts_in_days=-400):
    now = datetime.now(UTC)
    leaf_certificate = authority.issue_cert(
        f"{name}.example",
        common_name=name,
        not_before=now + timedelta(starts_in_days),
        not_after=now + timedelta(expires_in_days),
    )
    chain = "".join(pem.bytes().decode() for pem in leaf_certificate.cert_chain_pems)
    return {"certificate": chain, "key": leaf_certificate.private_key_pem.bytes().decode()}


def build_fixed_certificate():
    """Returns a self-signed certificate whose bytes are the same on every call."""
    key = Ed25519PrivateKey.from_private_bytes(bytes(32))
    name = x509.Name.from_rfc4514_string("CN=sample")
    validity = datetime(2027, 1, 1, tzinfo=UTC), datetime(2037, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *validity).sign(key, None)
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return {"certificate": certificate.public_bytes(Encoding.PEM).decode(), "key": pem.decode()}
