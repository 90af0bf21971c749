"""Amazon SES as a source. The records follow the field tables of the SES Developer Guide."""

import json
from pathlib import Path

import pytest

from pombo.catalogue.email import EMAIL_CATALOGUE
from pombo_core.model.errors import SettingsError
from pombo_core.publishing import ses
from pombo_core.settings_file import parse_settings
from tests.support.sources import (
    build_bus_event,
    disable_long_polling,
    list_dead_letters,
    list_published_events,
    redrive_dead_letters,
)

SENT_AT, OCCURRED_AT = "2027-03-01T12:00:00.000Z", "2027-03-01T12:00:07.250Z"
BO_ADDRESS, CY_ADDRESS = "bo@far.example", "cy@far.example"
DOMAINS = {"Acme.example": "acme", "acme-mail.example": "acme", "birch.example": "birch"}
DOCS = (Path(__file__).parents[3] / "docs" / "publishing.md").read_text(encoding="utf-8")


def build_ingest_config(domains=DOMAINS, **config):
    return {"event_bus": "default", "event_sources": ["aws.ses"], "ses": {"domains": domains, **config}}


@pytest.fixture
def deployment(make_deployment):
    return disable_long_polling(make_deployment(ingest=build_ingest_config()))


def build_sent_record(kind="Send", *, tags=None, author="Ana <ana@shared.example>", **parts):
    custom_tags = {"workspace": ["acme"], "order": ["17"]} if tags is None else tags
    mail = {
        "timestamp": SENT_AT,
        "messageId": "0100-out",
        "source": "bounces@operator.example",
        "sourceArn": "arn:aws:ses:us-east-1:123456789012:identity/shared.example",
        "sendingAccountId": "123456789012",
        "destination": [BO_ADDRESS, CY_ADDRESS],
        "headersTruncated": False,
        "headers": [{"name": "X-Internal", "value": "kept back"}],
        "commonHeaders": {"from": [author], "to": [BO_ADDRESS], "subject": "Olá"},
        "tags": {"ses:configuration-set": ["all"], "ses:caller-identity": ["mailer"], **custom_tags},
    }
    return {"eventType": kind, "mail": mail, **parts}


def build_received_record(*recipients, message_id="in-1", action="SNS"):
    headers = {
        "Received": f"from out.far.example by inbound for {recipients[0]}",
        "To": ", ".join(recipients),
        "Message-Id": "<b@far.example>",
        "IN-REPLY-TO": " <a@acme.example>",
        "References": "<0@acme.example>\r\n <a@acme.example>",
    }
    return {
        "notificationType": "Received",
        "mail": {
            "timestamp": SENT_AT,
            "messageId": message_id,
            "source": BO_ADDRESS,
            "destination": list(recipients),
            "headers": [{"name": name, "value": value} for name, value in headers.items()],
            "commonHeaders": {"from": [f"Bo <{BO_ADDRESS}>"], "to": list(recipients), "subject": "Re: Olá"},
        },
        "receipt": {
            "timestamp": OCCURRED_AT,
            "recipients": list(recipients),
            "action": {"type": action, "topicArn": "arn:aws:sns:us-east-1:123456789012:ses"},
            **{f"{check}Verdict": {"status": "PASS"} for check in ("spam", "virus", "spf", "dkim")},
        },
        "content": "Subject: Re: Hello\r\n\r\nThe whole letter",
    }


def build_bounce(subtype):
    recipient = {"emailAddress": BO_ADDRESS, "action": "failed", "status": "5.1.1", "diagnosticCode": "550 who?"}
    return {
        "bounceType": "Permanent",
        "bounceSubType": subtype,
        "bouncedRecipients": [recipient],
        "timestamp": OCCURRED_AT,
    }


def build_complaint(**fields):
    return {
        "complainedRecipients": [{"emailAddress": BO_ADDRESS}],
        "timestamp": OCCURRED_AT,
        "complaintSubType": None,
        **fields,
    }


def ingest_messages(deployment, *messages):
    for message in messages:
        deployment.send_message(message)
    deployment.run_pending()


ENGAGEMENT_RECORD = {"timestamp": OCCURRED_AT, "ipAddress": "192.0.2.7", "userAgent": "Reader/1"}
ENGAGEMENT_DATA = {"occurred_at": OCCURRED_AT, "ip_address": "192.0.2.7", "user_agent": "Reader/1"}
BO_RECIPIENT_DATA = {"recipients": [BO_ADDRESS], "occurred_at": OCCURRED_AT}
DELAY_RECORD = {"timestamp": OCCURRED_AT, "delayType": "MailboxFull", "expirationTime": "2027-03-02T02:00:00.000Z"}
RECORD_CASES = [
    (build_sent_record(send={}), "email.sent", {}),
    (
        build_sent_record(
            "Delivery", delivery={"timestamp": OCCURRED_AT, "recipients": [BO_ADDRESS], "smtpResponse": "250 ok"}
        ),
        "email.delivered",
        BO_RECIPIENT_DATA | {"smtp_response": "250 ok"},
    ),
    (
        build_sent_record(
            "DeliveryDelay",
            deliveryDelay=DELAY_RECORD | {"delayedRecipients": [{"emailAddress": BO_ADDRESS, "status": "4.2.2"}]},
        ),
        "email.delivery_delayed",
        BO_RECIPIENT_DATA
        | {
            "reason": "MailboxFull",
            "expires_at": "2027-03-02T02:00:00.000Z",
            "diagnostics": [{"recipient": BO_ADDRESS, "status": "4.2.2", "text": None}],
        },
    ),
    (
        build_sent_record("Bounce", bounce=build_bounce("NoEmail")),
        "email.bounced",
        BO_RECIPIENT_DATA
        | {
            "bounce_type": "Permanent",
            "reason": "NoEmail",
            "diagnostics": [{"recipient": BO_ADDRESS, "status": "5.1.1", "text": "550 who?"}],
        },
    ),
    (
        build_sent_record("Bounce", bounce=build_bounce("Suppressed")),
        "email.suppressed",
        BO_RECIPIENT_DATA | {"reason": "Suppressed"},
    ),
    (
        build_sent_record("Complaint", complaint=build_complaint(complaintSubType="OnAccountSuppressionList")),
        "email.suppressed",
        BO_RECIPIENT_DATA | {"reason": "OnAccountSuppressionList"},
    ),
    (
        build_sent_record("Complaint", complaint=build_complaint(complaintFeedbackType="abuse")),
        "email.complained",
        BO_RECIPIENT_DATA | {"reason": "abuse"},
    ),
    (
        build_sent_record("Reject", reject={"reason": "Bad content"}),
        "email.failed",
        {"reason": "Reject", "error": "Bad content"},
    ),
    (
        build_sent_record("Rendering Failure", failure={"templateName": "welcome", "errorMessage": "No name"}),
        "email.failed",
        {"reason": "RenderingFailure", "error": "No name"},
    ),
    (build_sent_record("Open", open=ENGAGEMENT_RECORD), "email.opened", ENGAGEMENT_DATA),
    (
        build_sent_record(
            "Click", click=ENGAGEMENT_RECORD | {"link": "https://acme.example/a", "linkTags": {"place": ["top"]}}
        ),
        "email.clicked",
        ENGAGEMENT_DATA | {"link": "https://acme.example/a", "link_tags": {"place": "top"}},
    ),
    (
        build_sent_record("Click", click=ENGAGEMENT_RECORD | {"link": "https://acme.example/b", "linkTags": None}),
        "email.clicked",
        ENGAGEMENT_DATA | {"link": "https://acme.example/b", "link_tags": {}},
    ),
]
COMMON_DATA = {
    "message_id": "0100-out",
    "from": "Ana <ana@shared.example>",
    "subject": "Olá",
    "recipients": [BO_ADDRESS, CY_ADDRESS],
    "occurred_at": SENT_AT,
    "tags": {"order": "17"},
}


def get_shape(value):
    if isinstance(value, list):
        return [get_shape(item) for item in value[:1]]
    if isinstance(value, dict):
        return {name: "tags" if name.endswith("tags") else get_shape(member) for name, member in value.items()}
    return "text" if value is None or isinstance(value, str) else type(value)


def test_catalogue_examples_have_the_shape_of_ses_events():
    source = parse_settings({"ingest": build_ingest_config()}).ingest.ses
    records = [build_received_record("ana@acme.example"), *(record for record, _, _ in RECORD_CASES)]
    events = [event for record in records for event in ses.extract_mail_events(json.dumps(record).encode(), source)]
    assert {event.type for event in events} == set(ses.EVENT_TYPES)
    for event in events:
        assert get_shape(EMAIL_CATALOGUE.find(event.type).example) == get_shape(event.data), event.type
    assert all(entry.example for entry in EMAIL_CATALOGUE.events)


@pytest.mark.parametrize(
    "wrap", [json.dumps, lambda record: build_bus_event(record, source="aws.ses")], ids=["topic", "bus"]
)
def test_each_record_of_sent_mail_is_delivered_as_its_event(deployment, receiver, wrap):
    deployment.create_endpoint(receiver)
    ingest_messages(deployment, *(wrap(record) for record, _, _ in RECORD_CASES))

    deliveries = [(request.json["type"], request.json["data"]) for request in receiver.requests]
    assert len(deliveries) == len(RECORD_CASES)
    for _, event_type, data in RECORD_CASES:
        assert (event_type, COMMON_DATA | data) in deliveries


def test_docs_name_every_field_and_every_type():
    assert {event_type for _, event_type, _ in RECORD_CASES} | {"email.received"} == set(ses.EVENT_TYPES)
    names = {name for _, _, data in RECORD_CASES for name in COMMON_DATA | data} | {
        entry.id for entry in EMAIL_CATALOGUE.events
    }
    assert [name for name in names if f"`{name}`" not in DOCS] == []


def test_duplicates_of_a_record_are_one_event_regardless_of_transport(deployment):
    record = build_sent_record("Open", open=ENGAGEMENT_RECORD)
    ingest_messages(
        deployment, record, json.dumps(record, indent=1, sort_keys=True), build_bus_event(record, source="aws.ses")
    )
    ingest_messages(
        deployment, build_sent_record("Open", open=ENGAGEMENT_RECORD | {"timestamp": "2027-03-01T12:05:00.000Z"})
    )
    assert (len(list_published_events(deployment.owner)), list_dead_letters(deployment)) == (2, [])


def test_identity_notification_has_no_tags_and_is_routed_by_sender_domain(deployment):
    mail = {"timestamp": SENT_AT, "messageId": "0100-out", "source": "ana@ACME.example", "destination": [BO_ADDRESS]}
    ingest_messages(deployment, {"notificationType": "Bounce", "mail": mail, "bounce": build_bounce("General")})
    [event] = list_published_events(deployment.owner)
    assert (event["type"], event["data"]["subject"], event["data"]["tags"]) == ("email.bounced", None, {})


def test_sender_domain_comes_from_the_address_and_not_the_display_name(deployment):
    authors = ["Acme, Inc. <a@acme.example>", "x@birch.example <b@acme.example>", "c@acme.example (Acme [EU])"]
    for author in authors:
        ingest_messages(deployment, build_sent_record(tags={}, author=author))
    assert len(list_published_events(deployment.owner)) == 3


def test_tag_overrides_the_sender_domain_and_its_name_is_configurable(deployment):
    deployment.configure(ingest=build_ingest_config(workspace_tag="mailbox"))
    birch_client = deployment.create_workspace("birch")
    ingest_messages(
        deployment, build_sent_record(tags={"mailbox": ["birch"], "workspace": ["acme"]}, author="ana@acme.example")
    )
    assert (len(list_published_events(birch_client)), list_published_events(deployment.owner)) == (1, [])


def test_mail_sent_to_a_workspace_domain_is_not_attributed_to_that_workspace(deployment):
    record = build_sent_record(tags={}, author='"ana@acme.example" <ana@shared.example>')
    record["mail"]["destination"] = ["ana@acme.example"]
    ingest_messages(deployment, record)
    assert list_published_events(deployment.owner) == []
    [dead_letter] = list_dead_letters(deployment)
    assert dead_letter["reason"].startswith("workspace_unknown")
    assert "shared.example" in dead_letter["reason"]


def test_received_mail_yields_its_metadata_and_not_its_content(deployment):
    ingest_messages(deployment, build_received_record("ana@acme.example"))
    [event] = list_published_events(deployment.owner)
    assert event["type"] == "email.received"
    assert event["data"] == {
        "message_id": "in-1",
        "from": f"Bo <{BO_ADDRESS}>",
        "subject": "Re: Olá",
        "recipients": ["ana@acme.example"],
        "occurred_at": SENT_AT,
        "internet_message_id": "<b@far.example>",
        "in_reply_to": "<a@acme.example>",
        "references": ["<0@acme.example>", "<a@acme.example>"],
        "verdicts": {"spam": "PASS", "virus": "PASS", "spf": "PASS", "dkim": "PASS", "dmarc": None},
    }


def test_mail_for_several_workspaces_shows_each_only_its_own_recipients(deployment):
    birch_client = deployment.create_workspace("birch")
    ingest_messages(deployment, build_received_record("ana@acme.example", "Di@BIRCH.example", "al@acme-mail.example"))

    [acme_event], [birch_event] = list_published_events(deployment.owner), list_published_events(birch_client)
    assert acme_event["data"]["recipients"] == ["al@acme-mail.example", "ana@acme.example"]
    assert birch_event["data"]["recipients"] == ["Di@BIRCH.example"]
    assert "birch" not in json.dumps(acme_event).lower()
    assert "al@" not in json.dumps(birch_event)
    assert "ana@" not in json.dumps(birch_event)


def test_only_the_envelope_determines_the_workspace_of_received_mail(deployment):
    birch_client = deployment.create_workspace("birch")
    record = build_received_record("ana@acme.example")
    record["mail"]["tags"] = {"workspace": ["birch"]}
    record["mail"]["headers"].append({"name": "X-SES-MESSAGE-TAGS", "value": "workspace=birch"})
    record["mail"]["destination"] = record["mail"]["commonHeaders"]["to"] = ["di@birch.example"]
    ingest_messages(
        deployment, record, build_received_record('"di@birch.example"@sub.birch.example', message_id="in-2")
    )
    assert (len(list_published_events(deployment.owner)), list_published_events(birch_client)) == (1, [])


def test_two_actions_of_one_rule_make_one_event(deployment):
    second_record = build_received_record("ana@acme.example", action="S3")
    second_record["receipt"]["timestamp"] = "2027-03-01T12:00:09.000Z"
    ingest_messages(deployment, build_received_record("ana@acme.example"), second_record)
    assert len(list_published_events(deployment.owner)) == 1


def test_redrive_days_later_publishes_only_the_part_that_was_rejected(deployment):
    ingest_messages(deployment, build_received_record("ana@acme.example", "di@birch.example", "ed@cedar.example"))
    [dead_letter] = list_dead_letters(deployment)
    assert "(workspace birch)" in dead_letter["reason"]
    assert "lacks cedar.example" in dead_letter["reason"]

    deployment.advance_clock(3 * 86400)
    birch_client = deployment.create_workspace("birch")
    redrive_dead_letters(deployment)
    deployment.advance_and_run(1)
    deployment.advance_clock(2 * 86400)
    cedar_client = deployment.create_workspace("cedar")
    deployment.configure(ingest=build_ingest_config(DOMAINS | {"cedar.example": "cedar"}))
    redrive_dead_letters(deployment)
    deployment.run_pending()
    assert [len(list_published_events(client)) for client in (deployment.owner, birch_client, cedar_client)] == [
        1,
        1,
        1,
    ]
    assert list_dead_letters(deployment) == []


def test_non_mail_event_is_acknowledged_and_raises_no_alarm(deployment):
    ingest_messages(
        deployment,
        "Successfully validated SNS topic for Amazon SES event publishing.",
        {"notificationType": "AmazonSnsSubscriptionSucceeded", "message": "You have subscribed."},
        build_received_record("recipient@example.com", message_id="AMAZON_SES_SETUP_NOTIFICATION"),
        build_received_record("ana@acme.example", action="Bounce"),
        build_sent_record("Subscription", subscription={"contactList": "news"}),
        build_sent_record("Complaint", complaint=build_complaint(complaintFeedbackType="not-spam")),
        build_bus_event({"eventType": "AwsApiCall", "eventName": "CreateEmailIdentity"}, source="aws.ses"),
    )
    assert (
        list_published_events(deployment.owner),
        list_dead_letters(deployment),
        deployment.count_messages("ingest"),
    ) == ([], [], 0)


def parse_single_event(record):
    [event] = ses.extract_mail_events(
        json.dumps(record).encode(), parse_settings({"ingest": build_ingest_config()}).ingest.ses
    )
    return event


def replace_mail_fields(record, **fields):
    return record | {"mail": record["mail"] | fields}


def test_bounced_recipient_with_a_name_passes_a_filter_on_its_domain(deployment, receiver):
    deployment.create_endpoint(receiver, filter={"data": {"recipients": [{"suffix": "@far.example"}]}})
    ingest_messages(
        deployment,
        build_sent_record(
            "Bounce", bounce=build_bounce("General") | {"bouncedRecipients": [{"emailAddress": f'"Bo" <{BO_ADDRESS}>'}]}
        ),
    )
    [request] = receiver.requests
    assert (request.json["data"]["recipients"], request.json["data"]["diagnostics"][0]["recipient"]) == (
        [BO_ADDRESS],
        BO_ADDRESS,
    )


def test_headers_of_received_mail_are_parsed_with_mail_syntax():
    headers = {
        "From": f"=?utf-8?q?B=C3=B3?= <{BO_ADDRESS}>",
        "Subject": "=?utf-8?q?Ol=C3=A1?=",
        "Message-ID": "<c@x.example> (added by a relay)",
        "In-Reply-To": "Your message of Monday <b@x.example>",
        "References": "<a@x.example>,<b@x.example>",
    }
    header_list = [{"name": name, "value": value} for name, value in headers.items()]
    data = parse_single_event(
        replace_mail_fields(build_received_record("ana@acme.example"), headers=header_list, commonHeaders=None)
    ).data
    assert [data[name] for name in ("from", "subject", "internet_message_id", "in_reply_to", "references")] == [
        f"Bó <{BO_ADDRESS}>",
        "Olá",
        "<c@x.example>",
        "<b@x.example>",
        ["<a@x.example>", "<b@x.example>"],
    ]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (
            build_sent_record("Delivery", delivery={"recipients": [f"Bo <{BO_ADDRESS}>"]}),
            {"recipients": [BO_ADDRESS], "occurred_at": SENT_AT},
        ),
        (
            build_sent_record("Delivery", delivery={"timestamp": OCCURRED_AT}),
            {"recipients": [BO_ADDRESS, CY_ADDRESS], "occurred_at": OCCURRED_AT},
        ),
        (
            build_sent_record("DeliveryDelay", deliveryDelay={"delayedRecipients": None}),
            {"recipients": [BO_ADDRESS, CY_ADDRESS]},
        ),
        (
            build_sent_record("Complaint", complaint={"arrivalDate": OCCURRED_AT}),
            {"recipients": [BO_ADDRESS, CY_ADDRESS], "occurred_at": OCCURRED_AT},
        ),
        (build_sent_record("Open"), {"recipients": [BO_ADDRESS, CY_ADDRESS], "user_agent": None}),
        (build_sent_record("RenderingFailure", failure=None), {"reason": "RenderingFailure", "error": None}),
        (
            replace_mail_fields(build_sent_record("Bounce"), destination=[BO_ADDRESS]),
            {"recipients": [BO_ADDRESS], "bounce_type": None},
        ),
        (build_sent_record("Bounce", bounce={"bounceType": "Permanent"}), {"recipients": []}),
        (
            replace_mail_fields(build_sent_record("Open", open=ENGAGEMENT_RECORD), timestamp=None),
            {"occurred_at": OCCURRED_AT},
        ),
        (
            replace_mail_fields(build_sent_record(), destination=None, headers=None, source=None),
            {"recipients": [BO_ADDRESS]},
        ),
        (
            replace_mail_fields(build_sent_record(), destination=[f"Bo <{BO_ADDRESS}>, {CY_ADDRESS}"]),
            {"recipients": [BO_ADDRESS, CY_ADDRESS]},
        ),
        (
            replace_mail_fields(build_sent_record(), messageId=None, commonHeaders={"messageId": "0100-x"}),
            {"message_id": "0100-x"},
        ),
        (replace_mail_fields(build_sent_record(), commonHeaders={"from": BO_ADDRESS}), {"from": BO_ADDRESS}),
        (build_sent_record(tags={"workspace": "acme", "order": "17", "none": None}), {"tags": {"order": "17"}}),
        (replace_mail_fields(build_received_record("a@acme.example"), timestamp=None), {"occurred_at": OCCURRED_AT}),
        (
            replace_mail_fields(
                build_received_record("a@acme.example"), headers=[], commonHeaders={"messageId": "<c@x.example>"}
            ),
            {"internet_message_id": "<c@x.example>", "in_reply_to": None},
        ),
    ],
)
def test_missing_field_falls_back_to_another_part_of_the_record(record, expected):
    event = parse_single_event(record)
    assert (event.workspace_id, {name: event.data[name] for name in expected}) == ("acme", expected)


def test_record_without_a_type_is_identified_by_its_fields(deployment):
    ingest_messages(deployment, {"mail": build_sent_record()["mail"], "bounce": build_bounce("General")})
    assert [event["type"] for event in list_published_events(deployment.owner)] == ["email.bounced"]


def test_unusable_record_is_dead_lettered_with_its_cause(deployment):
    causes = {
        json.dumps(build_sent_record("Teleport")): "'Teleport', is unknown",
        json.dumps({"eventType": "Send", "mail": {"timestamp": SENT_AT}}): "neither `mail.messageId` nor",
        json.dumps({"eventType": "Send", "mail": {"messageId": "0100-out"}}): "no `timestamp`",
        json.dumps(build_received_record("ana@acme.example") | {"receipt": None}): "no `receipt.recipients`",
        json.dumps(build_sent_record("Delivery", delivery={"recipients": 1})): "$.delivery.recipients",
        json.dumps({"eventType": "Send"}): "no `mail`",
        json.dumps(build_sent_record(tags={"workspace": ["acme", "birch"]})): "more than one value",
        json.dumps(build_sent_record(tags={"workspace": ["gone"]})): "(workspace gone)",
    }
    ingest_messages(deployment, *causes)
    reasons = {dead_letter["body"]: dead_letter["reason"] for dead_letter in list_dead_letters(deployment)}
    assert [cause for body, cause in causes.items() if cause not in reasons[body]] == []
    assert list_published_events(deployment.owner) == []


@pytest.mark.parametrize(
    ("config", "expected_message"),
    [
        ({"event_bus": "default", "event_sources": ["aws.ses"]}, r"needs an `\[ingest.ses\]` section"),
        (build_ingest_config({"a.example": "acme", "A.example": "birch"}), "maps a.example to two workspaces"),
        (build_ingest_config({"a.example": "Acme Ltd"}), "'Acme Ltd' is not a valid workspace id"),
    ],
)
def test_settings_that_would_misroute_mail_are_rejected(config, expected_message):
    with pytest.raises(SettingsError, match=expected_message):
        parse_settings({"ingest": config})


def test_catalogue_must_accept_the_ses_event_types(tmp_path):
    (tmp_path / "events.toml").write_text(f"events = {json.dumps(ses.EVENT_TYPES[:-1])}")
    with pytest.raises(SettingsError, match=r"`events` lacks\. Add email\.clicked$"):
        parse_settings({"events": "events.toml", "ingest": build_ingest_config()}, tmp_path)
    assert parse_settings({"events": "any", "ingest": build_ingest_config()}).ingest.ses
