"""An end-to-end scenario for Svix's Python library. The command-line argument is the library's major version."""

import base64
import os
import sys
from datetime import UTC, datetime, timedelta

import pytest
import svix
from svix import api
from svix.exceptions import HttpError, HTTPValidationError
from svix.webhooks import Webhook, WebhookVerificationError

from tests.support.polling import wait_until
from tests.support.receiver import Receiver

VERSION = sys.argv[1]
assert svix.__version__.startswith(f"{VERSION}."), svix.__version__
IS_VERSION_1 = VERSION == "1"
APP_UID, EVENT_TYPE = f"python-{VERSION}", f"python{VERSION}.paid"
EVENT_TYPES_FIELD = "filter_types" if IS_VERSION_1 else "event_types"
SECRET = "whsec_" + base64.b64encode(bytes(range(75))).decode()

client = svix.Svix(os.environ["TOKEN"], svix.SvixOptions(server_url=os.environ["SERVER_URL"]))
receiver = Receiver()


def wait_for_delivery(secret):
    """Returns the id and payload of the next delivery, after verifying it with only the svix-* headers."""
    request = wait_until(lambda: receiver.requests and receiver.requests.pop(0), timeout=60)
    headers = {name: value for name, value in request.headers.items() if name.startswith("svix-")}
    Webhook(secret).verify(request.body, headers)
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(request.body + b" ", headers)
    assert request.headers["x-tenant"] == "seven"
    return headers["svix-id"], request.json


def get_error_status(operation):
    with pytest.raises((HttpError, HTTPValidationError)) as exc_info:
        operation()
    return exc_info.value.status_code


def send_message(payload, key=None, **fields):
    message = api.MessageIn(event_type=EVENT_TYPE, payload=payload, **fields)
    return client.message.create(APP_UID, message, api.MessageCreateOptions(idempotency_key=key))


def wait_for_attempts(message_id, count):
    def list_if_complete():
        data = client.message_attempt.list_by_msg(
            APP_UID, message_id, api.MessageAttemptListByMsgOptions(with_content=True)
        ).data
        return data if len(data) == count else None

    return wait_until(list_if_complete, timeout=60)


# Setup
schemas = {"1": {"type": "object", "examples": [{"amount": 0}]}}
assert (
    client.event_type.create(api.EventTypeIn(name=EVENT_TYPE, description="Paid", schemas=schemas)).schemas == schemas
)
assert client.event_type.patch(EVENT_TYPE, api.EventTypePatch(deprecated=True)).deprecated
assert EVENT_TYPE in [item.name for item in client.event_type.list().data]
app = client.application.create(api.ApplicationIn(name="Acme", uid=APP_UID))
assert client.application.get_or_create(api.ApplicationIn(name="Other", uid=APP_UID)) == app
assert get_error_status(lambda: client.application.create(api.ApplicationIn(name="Other", uid=APP_UID))) == 409
replace_application = client.application.update if IS_VERSION_1 else client.application.upsert
assert replace_application(app.id, api.ApplicationIn(name="Acme", uid=APP_UID, metadata={"a": "b"})).metadata == {
    "a": "b"
}
assert APP_UID in [item.uid for item in client.application.list().data]

endpoint_input = api.EndpointIn(url=receiver.url, uid="main", secret=SECRET, **{EVENT_TYPES_FIELD: [EVENT_TYPE]})
endpoint = client.endpoint.create(APP_UID, endpoint_input)
assert getattr(endpoint, EVENT_TYPES_FIELD) == [EVENT_TYPE]
assert client.endpoint.patch(APP_UID, "main", api.EndpointPatch(description="Main")).description == "Main"
client.endpoint.patch_headers(APP_UID, "main", api.EndpointHeadersPatchIn(headers={"X-Tenant": "seven"}))
assert client.endpoint.get_headers(APP_UID, "main").sensitive == ["X-Tenant"]
assert [item.id for item in client.endpoint.list(APP_UID).data] == [endpoint.id]
assert client.endpoint.get_secret(APP_UID, "main").key == SECRET

# Sending
first_message = send_message({"amount": 1, "who": "Zoë"}, key="once", event_id="first")
assert send_message({"amount": 1, "who": "Zoë"}, key="once", event_id="first").id == first_message.id
assert wait_for_delivery(SECRET) == (first_message.id, {"amount": 1, "who": "Zoë"})
assert get_error_status(lambda: send_message({}, event_id="first")) == 409
assert get_error_status(lambda: send_message({}, tags=["unsupported"])) == 422
[attempt] = wait_for_attempts("first", 1)
assert (attempt.status, attempt.response, attempt.endpoint_id) == (api.MessageStatus.SUCCESS, "ok", endpoint.id)
assert client.message_attempt.get(APP_UID, first_message.id, attempt.id) == attempt
assert [item.uid for item in client.message_attempt.list_attempted_destinations(APP_UID, first_message.id).data] == [
    "main"
]

# Failing and recovering
receiver.set_responses(500, 200)
second_message = send_message({"amount": 2})
assert wait_for_delivery(SECRET)[0] == second_message.id
assert wait_for_attempts(second_message.id, 1)[0].response_status_code == 500
failed_filter = api.MessageAttemptListAttemptedMessagesOptions(status=api.MessageStatus.FAIL)
assert [item.id for item in client.message_attempt.list_attempted_messages(APP_UID, "main", failed_filter).data] == [
    second_message.id
]
client.endpoint.recover(APP_UID, "main", api.RecoverIn(since=datetime.now(UTC) - timedelta(hours=1)))
assert wait_for_delivery(SECRET) == (second_message.id, {"amount": 2})
wait_for_attempts(second_message.id, 2)
stats = client.endpoint.get_stats(APP_UID, "main")
assert (stats.success, stats.fail) == (2, 1)
assert len(client.message_attempt.list_by_endpoint(APP_UID, "main").data) == 3

# Secret rotation, resending and example events
client.endpoint.rotate_secret(APP_UID, "main", api.EndpointSecretRotateIn())
rotated_secret = client.endpoint.get_secret(APP_UID, "main").key
assert rotated_secret != SECRET
client.message_attempt.resend(APP_UID, "first", "main")
assert wait_for_delivery(SECRET)[0] == first_message.id
example_message = client.endpoint.send_example(APP_UID, "main", api.EventExampleIn(event_type=EVENT_TYPE))
assert wait_for_delivery(rotated_secret) == (example_message.id, {"amount": 0})

# Listing and cleanup
first_page = client.message.list(APP_UID, api.MessageListOptions(limit=1, event_types=[EVENT_TYPE]))
second_page = client.message.list(APP_UID, api.MessageListOptions(limit=1, iterator=first_page.iterator))
assert ([first_page.data[0].id, second_page.data[0].id], first_page.done, second_page.done) == (
    [second_message.id, first_message.id],
    False,
    True,
)
client.message_attempt.expunge_content(APP_UID, first_message.id, attempt.id)
client.message.expunge_content(APP_UID, first_message.id)
assert client.message.get(APP_UID, "first", api.MessageGetOptions(with_content=True)).payload == {"expired": True}
portal = client.authentication.app_portal_access(APP_UID, api.AppPortalAccessIn())
assert portal.url.startswith(os.environ["SERVER_URL"] + "/console/")
svix.Svix(portal.token, svix.SvixOptions(server_url=os.environ["SERVER_URL"])).authentication.logout()
client.endpoint.delete(APP_UID, "main")
client.event_type.delete(EVENT_TYPE)
client.application.delete(APP_UID)
assert get_error_status(lambda: client.application.get(APP_UID)) == 404
assert receiver.requests == []
print("The end.")
