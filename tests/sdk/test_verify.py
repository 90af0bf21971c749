import base64
import hashlib
import hmac
import pickle
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from email.message import Message

import httpx
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given, settings
from hypothesis import strategies as st
from standardwebhooks import Webhook

import pombo
from pombo_core.model.profiles import PROFILES

NOW = datetime(2027, 1, 2, 12, tzinfo=UTC)
TIMESTAMP = str(int(NOW.timestamp()))
SECRET, OTHER_SECRET = ("whsec_" + base64.b64encode(bytes([fill]) * 32).decode() for fill in (1, 2))
PRIVATE_KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
PUBLIC_KEY = "whpk_" + base64.b64encode(PRIVATE_KEY.public_key().public_bytes_raw()).decode()
BODY = '{"id":"evt_1","data":{"t":"ação 😀","z":9007199254740993}}'.encode()
EVENT = {"id": "evt_1", "data": {"t": "ação 😀", "z": 9007199254740993}}


def build_standard_headers(*secrets, body=BODY):
    tokens = " ".join(Webhook(secret).sign("msg_1", NOW, body.decode()) for secret in secrets)
    return {"webhook-id": "msg_1", "webhook-timestamp": TIMESTAMP, "webhook-signature": tokens}


def build_kobana_headers(*secrets, brand="Kobana"):
    names = (f"X-{brand}-{name}" for name in ("Delivery-Id", "Timestamp", "Signature"))
    return dict(zip(names, build_standard_headers(*secrets).values(), strict=True))


def build_svix_headers(*secrets):
    return {name.replace("webhook-", "svix-"): value for name, value in build_standard_headers(*secrets).items()}


def build_openemail_headers(*secrets, brand="OpenEmail"):
    digests = (hmac.new(item.encode(), f"{TIMESTAMP}.".encode() + BODY, hashlib.sha256) for item in secrets)
    return {f"X-{brand}-Signature": ",".join([f"t={TIMESTAMP}", *(f"v1={item.hexdigest()}" for item in digests)])}


def build_ed25519_headers():
    token = "v1a," + base64.b64encode(PRIVATE_KEY.sign(f"msg_1.{TIMESTAMP}.".encode() + BODY)).decode()
    return build_standard_headers() | {"webhook-signature": token}


def get_verification_error(body, headers, secrets, now=NOW):
    with pytest.raises(pombo.VerificationError) as exc_info:
        pombo.verify(body, headers, secrets, now=now)
    return exc_info.value


parametrize_formats = pytest.mark.parametrize(
    ("headers", "key"),
    [
        pytest.param(build_standard_headers(SECRET), SECRET, id="standard"),
        pytest.param(build_standard_headers(OTHER_SECRET, SECRET), SECRET, id="standard in a rotation"),
        pytest.param(build_svix_headers(OTHER_SECRET, SECRET), SECRET, id="svix"),
        pytest.param(build_standard_headers(SECRET), SECRET.rstrip("="), id="secret without padding"),
        pytest.param(build_standard_headers(SECRET), SECRET[6:], id="secret without prefix"),
        pytest.param(build_standard_headers(SECRET), SECRET[6:].rstrip("="), id="secret without either"),
        pytest.param(build_openemail_headers(SECRET), SECRET[6:], id="openemail, secret without prefix"),
        pytest.param(build_ed25519_headers(), PUBLIC_KEY.rstrip("="), id="public key without padding"),
        pytest.param(build_kobana_headers(SECRET), SECRET, id="kobana"),
        pytest.param(build_kobana_headers(OTHER_SECRET, SECRET, brand="Acme-Mail"), SECRET, id="kobana, rebranded"),
        pytest.param(build_openemail_headers(SECRET), SECRET, id="openemail"),
        pytest.param(
            build_openemail_headers(OTHER_SECRET, SECRET, brand="Acme-Mail"), SECRET, id="openemail, rebranded"
        ),
        pytest.param(build_ed25519_headers(), PUBLIC_KEY, id="ed25519"),
    ],
)


@parametrize_formats
def test_valid_delivery_returns_parsed_body(headers, key):
    assert pombo.verify(BODY, headers, key, now=NOW) == EVENT


@parametrize_formats
def test_changed_body_is_rejected(headers, key):
    assert get_verification_error(BODY + b"\n", headers, key).reason == "mismatch"


@parametrize_formats
def test_changed_timestamp_is_rejected(headers, key):
    tampered_headers = {name: value.replace(TIMESTAMP, str(int(TIMESTAMP) + 1)) for name, value in headers.items()}
    assert get_verification_error(BODY, tampered_headers, key).reason == "mismatch"


@parametrize_formats
def test_timestamp_tolerance_is_300_seconds_in_both_directions(headers, key):
    for direction, reason in ((1, "too_old"), (-1, "too_new")):
        assert pombo.verify(BODY, headers, key, now=NOW + timedelta(seconds=300 * direction)) == EVENT
        assert get_verification_error(BODY, headers, key, NOW + timedelta(seconds=301 * direction)).reason == reason


@pytest.mark.parametrize("profile", PROFILES)
def test_each_profiles_delivery_verifies_with_and_without_the_standard_signature(make_deployment, receiver, profile):
    deployment = make_deployment(profile=profile, brand="Acme-Mail")
    webhook = deployment.owner.post("/webhooks", {"url": receiver.url}).expect_success()
    rotation = deployment.owner.post(f"/webhooks/{webhook['id']}/rotate-secret").expect_success()
    deployment.owner.post(f"/webhooks/{webhook['id']}/test")
    (request,) = receiver.requests
    branded_headers = {name: value for name, value in request.headers.items() if not name.startswith("webhook-")}
    for headers in [request.headers] if profile == "standard" else [request.headers, branded_headers]:
        for secret in (webhook["signing_secret"], rotation["signing_secret"]):
            assert pombo.verify(request.body, headers, secret) == request.json


def test_timestamp_tolerance_can_be_changed_or_disabled():
    later_time = NOW + timedelta(hours=1)
    for tolerance in (3600, None):
        assert pombo.verify(BODY, build_standard_headers(SECRET), SECRET, now=later_time, tolerance=tolerance) == EVENT


def test_any_of_several_secrets_verifies():
    assert (
        pombo.verify(BODY, build_standard_headers(SECRET), [OTHER_SECRET, PUBLIC_KEY, f" {SECRET}\n"], now=NOW) == EVENT
    )
    assert get_verification_error(BODY, build_standard_headers(SECRET), [OTHER_SECRET, PUBLIC_KEY]).reason == "mismatch"


def test_error_names_wrong_key_type():
    assert "whpk_" in str(get_verification_error(BODY, build_ed25519_headers(), SECRET))
    assert "whsec_" in str(get_verification_error(BODY, build_standard_headers(SECRET), PUBLIC_KEY))


def test_public_key_is_never_used_as_an_hmac_secret():
    assert (
        get_verification_error(BODY, build_standard_headers(PUBLIC_KEY.replace("whpk_", "whsec_")), PUBLIC_KEY).reason
        == "mismatch"
    )
    assert get_verification_error(BODY, build_openemail_headers(PUBLIC_KEY), PUBLIC_KEY).reason == "mismatch"


def test_forged_webhook_id_is_rejected_despite_signature_that_omits_it():
    headers = build_openemail_headers(SECRET) | build_standard_headers(SECRET) | {"webhook-id": "msg_2"}
    assert get_verification_error(BODY, headers, SECRET).reason == "mismatch"
    assert (
        get_verification_error(BODY, build_svix_headers(SECRET) | {"webhook-id": "msg_2"}, SECRET).reason == "mismatch"
    )


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("size", [25, 32])
def test_custom_secret_without_padding_is_saved_and_signs(make_deployment, receiver, profile, size):
    deployment = make_deployment(profile=profile)
    secret = "whsec_" + base64.b64encode(bytes(range(size))).decode().rstrip("=")
    webhook = deployment.owner.post("/webhooks", {"url": receiver.url, "signing_secret": secret}).expect_success()
    deployment.owner.post(f"/webhooks/{webhook['id']}/test")
    (request,) = receiver.requests
    assert webhook["signing_secret"] == secret
    assert Webhook(bytes(range(size))).verify(request.body, request.headers) == request.json


def test_signature_header_of_another_scheme_is_ignored():
    assert pombo.verify(BODY, {"X-Proxy-Signature": "abc"} | build_openemail_headers(SECRET), SECRET, now=NOW) == EVENT


def test_framework_header_and_body_types_are_accepted():
    uppercase_headers = {name.upper(): f" {value} " for name, value in build_standard_headers(SECRET).items()}
    message = Message()
    for name, value in uppercase_headers.items():
        message[name] = value
    asgi_headers = [(name.encode(), value.encode()) for name, value in uppercase_headers.items()]
    for headers in (uppercase_headers, message, asgi_headers, httpx.Headers(uppercase_headers)):
        for body in (BODY, BODY.decode(), bytearray(BODY), memoryview(BODY)):
            assert pombo.verify(body, headers, SECRET, now=NOW) == EVENT


@pytest.mark.parametrize("name", list(build_standard_headers()))
def test_error_names_missing_header(name):
    headers = build_standard_headers(SECRET)
    del headers[name]
    assert f"no {name} header" in str(get_verification_error(BODY, headers, SECRET))


@pytest.mark.parametrize(
    "secret",
    ["", None, [], "whsec_", "whsec_ab!c", "whsec_==", "whpk_AAAA", "changeme", f"whsk_{SECRET[6:]}", [SECRET, ""]],
)
def test_malformed_secret_verifies_nothing(secret):
    assert get_verification_error(BODY, build_standard_headers(SECRET), secret).reason == "bad_secret"


@pytest.mark.parametrize("damaged_secret", [f'"{SECRET}"', SECRET[:20] + "…", f"'{PUBLIC_KEY}'"])
def test_error_names_corrupted_secret_as_cause(damaged_secret):
    assert get_verification_error(BODY, build_standard_headers(SECRET), damaged_secret).reason == "bad_secret"


def test_parsed_body_is_rejected_with_the_cause():
    assert "raw bytes, not dict" in str(get_verification_error(EVENT, build_standard_headers(SECRET), SECRET))


def test_signed_non_json_body_raises_same_exception():
    assert get_verification_error(b"hello", build_standard_headers(SECRET, body=b"hello"), SECRET).reason == "bad_body"


def test_integer_exceeding_python_digit_limit_keeps_its_digits():
    body = b'{"data":' + b"7" * 5000 + b"}"
    assert pombo.verify(body, build_standard_headers(SECRET, body=body), SECRET, now=NOW) == {
        "data": Decimal("7" * 5000)
    }


def test_too_many_signatures_are_rejected():
    assert (
        get_verification_error(BODY, build_standard_headers(*[OTHER_SECRET] * 10, SECRET), SECRET).reason
        == "bad_headers"
    )


def test_verification_error_can_cross_process_boundary():
    error = get_verification_error(BODY, {}, SECRET)
    unpickled_error = pickle.loads(pickle.dumps(error))
    assert (str(unpickled_error), unpickled_error.reason) == (str(error), "bad_headers")


arbitrary_text = st.text(st.characters(exclude_categories=()))
arbitrary_header_values = st.just(TIMESTAMP) | st.tuples(
    st.sampled_from(["", "v1,", "v1a,", "t=", f"t={TIMESTAMP},v1="]), arbitrary_text
).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.fixed_dictionaries(
        {}, optional=dict.fromkeys([*build_standard_headers(), *build_kobana_headers()], arbitrary_header_values)
    ),
    arbitrary_text,
)
def test_arbitrary_input_raises_only_verification_error(headers, body):
    assert SECRET not in str(get_verification_error(body, headers, [SECRET, PUBLIC_KEY]))
