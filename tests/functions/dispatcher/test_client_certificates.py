"""Mutual TLS, from publishing to a real receiver that requires a client certificate."""

import json
import ssl

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from pombo.resources import MASK
from tests.support.certificates import issue_client_certificate

DAY_SECONDS = 86400
CERTIFICATE_AUTHORITY = trustme.CA()


@pytest.fixture
def deployment(make_deployment, tmp_path):
    CERTIFICATE_AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    return make_deployment(extra_ca_file=str(tmp_path / "ca.pem"))


@pytest.fixture
def receiver(make_receiver):
    """A receiver that records the subject of each request's client certificate."""

    def record_common_name(handler):
        subject = dict(part[0] for part in (handler.connection.getpeercert() or {}).get("subject", ()))
        receiver.names.append(subject.get("commonName"))
        return 200

    receiver = make_receiver(record_common_name, certificate=CERTIFICATE_AUTHORITY.issue_cert("127.0.0.1"))
    receiver.names, receiver.socket.context.verify_mode = [], ssl.CERT_OPTIONAL
    CERTIFICATE_AUTHORITY.configure_trust(receiver.socket.context)
    return receiver


def test_connection_with_a_certificate_serves_that_endpoint_and_certificate_alone(deployment, receiver):
    first_endpoint = deployment.create_endpoint(
        receiver, client_certificate=issue_client_certificate(CERTIFICATE_AUTHORITY, "first")
    )
    deployment.create_endpoint(
        receiver, client_certificate=issue_client_certificate(CERTIFICATE_AUTHORITY.create_child_ca(), "second")
    )
    deployment.create_endpoint(receiver)

    def get_common_names():
        receiver.names.clear()
        deployment.publish_event()
        deployment.run_pending()
        return sorted(map(str, receiver.names))

    assert get_common_names() == get_common_names() == ["None", "first", "second"]
    assert len(receiver.connections) == 3
    path = f"/webhooks/{first_endpoint['id']}"
    deployment.owner.patch(
        path, {"client_certificate": issue_client_certificate(CERTIFICATE_AUTHORITY, "renewed")}
    ).expect_success()
    deployment.owner.post(f"{path}/rotate-secret").expect_success()
    assert get_common_names() == ["None", "renewed", "second"]
    deployment.owner.patch(path, {"client_certificate": None}).expect_success()
    assert get_common_names() == ["None", "None", "second"]


def test_response_shows_the_expiry_and_can_be_resubmitted(deployment, receiver):
    endpoint = deployment.create_endpoint(
        receiver, client_certificate=issue_client_certificate(CERTIFICATE_AUTHORITY, expires_in_days=10)
    )
    certificate_view = endpoint["client_certificate"]
    assert (certificate_view["certificate"], certificate_view["key"], certificate_view["expires_at"][:10]) == (
        MASK,
        MASK,
        "2027-03-11",
    )
    assert "CN=client" in certificate_view["subject"]
    assert "PRIVATE" not in json.dumps(deployment.scan_rows(), default=str)
    for resubmitted_value in (certificate_view, {"certificate": MASK, "key": MASK}):
        assert (
            deployment.owner.patch(
                f"/webhooks/{endpoint['id']}", {"client_certificate": resubmitted_value}
            ).expect_success()["version"]
            == 1
        )


@pytest.mark.parametrize("line_end", ["\r\n", " ", "\\n", "\n    "])
def test_pem_is_accepted_with_common_paste_variations(deployment, receiver, line_end):
    combined_pem = "Bag Attributes\n" + "".join(issue_client_certificate(CERTIFICATE_AUTHORITY).values()).replace(
        "\n", line_end
    )
    endpoint = deployment.create_endpoint(
        receiver, client_certificate={"certificate": combined_pem, "key": combined_pem}
    )
    deployment.owner.post(f"/webhooks/{endpoint['id']}/test").expect_success()
    assert receiver.names == ["client"]


def test_invalid_certificate_is_rejected(deployment, receiver):
    valid_certificate = issue_client_certificate(CERTIFICATE_AUTHORITY)
    encrypted_key = serialization.load_pem_private_key(valid_certificate["key"].encode(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"word")
    )
    for certificate, field, expected_message in [
        (valid_certificate | {"key": issue_client_certificate(CERTIFICATE_AUTHORITY)["key"]}, "key", "does not match"),
        (valid_certificate | {"key": encrypted_key.decode()}, "key", "passphrase"),
        (valid_certificate | {"key": valid_certificate["certificate"]}, "key", "in PEM"),
        (valid_certificate | {"certificate": valid_certificate["certificate"][:200]}, "certificate", "in PEM"),
        (
            valid_certificate | {"certificate": valid_certificate["certificate"] * 30},
            "certificate",
            "the limit is 16,000",
        ),
        (issue_client_certificate(CERTIFICATE_AUTHORITY, expires_in_days=-1), "certificate", "expired on 2027-02-28"),
        (issue_client_certificate(CERTIFICATE_AUTHORITY, starts_in_days=1), "certificate", "not valid until"),
    ]:
        response = deployment.owner.post("/webhooks", {"url": receiver.url, "client_certificate": certificate})
        assert (response.status, response.error["param"]) == (422, f"client_certificate.{field}")
        assert expected_message in response.error["message"]
    for non_tls_fields in ({"url": "http://plain.example/"}, {"type": "pull"}):
        assert (
            deployment.owner.post("/webhooks", non_tls_fields | {"client_certificate": valid_certificate}).status == 422
        )


def test_members_are_warned_twice_and_an_expired_certificate_is_named(deployment, receiver):
    deployment.create_member("ana")
    endpoint = deployment.create_endpoint(
        receiver, client_certificate=issue_client_certificate(CERTIFICATE_AUTHORITY, expires_in_days=40)
    )
    for days, mail_count in ((9, 0), (2, 1), (1, 1), (22, 2), (7, 2)):
        deployment.advance_clock(days * DAY_SECONDS)
        deployment.run_scheduled_worker()
        deployment.run_pending()
        assert len(deployment.list_sent_mail()) == mail_count
    assert "Certificate expires: 2027-04-10" in deployment.list_sent_mail()[0].body
    assert [entry["type"] for entry in deployment.owner.list_all("/webhooks/activity")].count(
        "certificate_expiring"
    ) == 2
    deployment.publish_event()
    deployment.run_pending()
    assert (
        deployment.list_attempts(endpoint)[0]["error"] == "tls: the endpoint's client certificate expired on 2027-04-10"
    )


def test_renewing_or_deleting_cancels_the_warnings(deployment, receiver):
    deployment.create_member("ana")
    renewed_endpoint, deleted_endpoint, unchanged_endpoint = (
        deployment.create_endpoint(
            receiver, client_certificate=issue_client_certificate(CERTIFICATE_AUTHORITY, expires_in_days=3)
        )
        for _ in range(3)
    )
    deployment.owner.patch(
        f"/webhooks/{renewed_endpoint['id']}", {"client_certificate": issue_client_certificate(CERTIFICATE_AUTHORITY)}
    ).expect_success()
    deployment.owner.delete(f"/webhooks/{deleted_endpoint['id']}").expect_success()
    deployment.run_scheduled_worker()
    deployment.run_pending()
    [mail] = deployment.list_sent_mail()
    assert unchanged_endpoint["id"] in mail.body
    deployment.admin.delete("/workspaces/acme").expect_success()
    deployment.run_pending()
    assert not [row for row in deployment.scan_rows("registry") if row["pk"]["S"].startswith("certificates#")]
