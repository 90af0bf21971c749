"""Importing in bulk."""

import pytest

from tests.reliability.fault_injection import find_signing_secrets

SECRET, OTHER_SECRET = ("whsec_" + letter * 32 for letter in "AB")


def import_lines(deployment, *lines, **options):
    return deployment.admin.post("/imports", {"lines": lines, **options}).expect_success()


def build_acme_line(*endpoints):
    return {
        "workspace": "acme",
        "endpoints": [{"url": "https://a.example/", "signing_secret": SECRET} | fields for fields in endpoints],
    }


def get_result_counts(response, kind="endpoints"):
    return {result: count for result, count in response[kind].items() if count}


def list_remarks(response):
    return [(remark["line"], remark["endpoint"], remark["code"]) for remark in response["remarks"]]


def test_receiver_gets_its_old_secret_and_headers(deployment, receiver):
    settings = {"reference": "ep_1", "channels": ["eu"], "rate_limit": 5, "event_types": ["invoice.paid"]}
    line = build_acme_line({"url": receiver.url, "headers": {"X-Key": "k"}, **settings}, {"enabled": False})
    response = import_lines(deployment, line, {"event_type": "invoice.paid"})
    assert (get_result_counts(response), get_result_counts(response, "event_types"), response["remarks"]) == (
        {"created": 2},
        {"created": 1},
        [],
    )

    endpoints = {item["reference"]: item for item in deployment.owner.list_all("/webhooks")}
    assert settings.items() <= endpoints["ep_1"].items()
    assert not endpoints[None]["enabled"]
    deployment.admin.post(
        "/events", {"workspace": "acme", "type": "invoice.paid", "data": {}, "channels": ["eu"]}
    ).expect_success()
    deployment.run_pending()
    [request] = receiver.requests
    assert (find_signing_secrets(request, [SECRET]), request.headers["x-key"]) == ([SECRET], "k")
    assert sorted(item["type"] for item in deployment.owner.list_all("/webhooks/activity")) == [
        "created",
        "created",
        "disabled",
    ]


def test_repeat_and_dry_run_write_nothing(deployment):
    lines = [
        build_acme_line({"reference": "1"}, {}, {"description": "the same URL"}),
        {"workspace": "new"},
        {"event_type": "a.b"},
    ]
    lines.append(build_acme_line({"event_types": ["a.b"]}) | {"workspace": "another"})
    rows_before = deployment.scan_rows()
    dry_run_result = import_lines(deployment, *lines, dry_run=True)
    assert (deployment.scan_rows(), deployment.list_keyrings()) == (rows_before, [])
    assert import_lines(deployment, *lines) == dry_run_result | {"dry_run": False}

    rows_after, repeat_result = deployment.scan_rows(), import_lines(deployment, *lines)
    assert (
        get_result_counts(repeat_result),
        get_result_counts(repeat_result, "workspaces"),
        repeat_result["remarks"],
    ) == ({"existing": 4}, {"existing": 3}, [])
    assert (deployment.scan_rows(), len(deployment.list_keyrings())) == (rows_after, 4)


def test_corrected_endpoint_does_not_replace_a_similar_endpoint(deployment):
    import_lines(deployment, build_acme_line({"rate_limit": -1}, {"description": "second"}))
    import_lines(deployment, build_acme_line({"rate_limit": 1}, {"description": "second"}))
    assert [(item["rate_limit"], item["description"]) for item in deployment.owner.list_all("/webhooks")] == [
        (1, None),
        (None, "second"),
    ]


def test_differences_are_applied_only_on_request(deployment, receiver):
    import_lines(deployment, build_acme_line({"reference": "1", "description": "stays", "enabled": False}))
    line = build_acme_line({"reference": "1", "url": receiver.url, "signing_secret": OTHER_SECRET, "enabled": True}) | {
        "name": "A"
    }
    skipped_result = import_lines(deployment, line)
    assert list_remarks(skipped_result) == [(0, None, "differs"), (0, 0, "differs")]
    assert skipped_result["remarks"][1]["message"].endswith("url, enabled, signing_secret.")

    assert get_result_counts(import_lines(deployment, line, update=True, dry_run=True)) == {"updated": 1}
    assert get_result_counts(import_lines(deployment, line, update=True)) == {"updated": 1}
    assert import_lines(deployment, line)["remarks"] == []
    deployment.publish_event()
    deployment.run_pending()
    assert find_signing_secrets(receiver.requests[0], [SECRET, OTHER_SECRET]) == [SECRET, OTHER_SECRET]
    assert deployment.owner.list_all("/webhooks")[0]["description"] == "stays"


def test_excluded_header_is_reported_until_it_is_set_and_then_survives_an_update(deployment, receiver):
    line = build_acme_line({"url": receiver.url, "headers": {"X-Key": "********", "X-Team": "1"}})
    assert list_remarks(import_lines(deployment, line)) == [(0, 0, "header_withheld")]
    [endpoint] = deployment.owner.list_all("/webhooks")
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"headers": {"x-key": "k", "X-Team": "2"}}).expect_success()
    assert import_lines(deployment, line, update=True)["remarks"] == []
    deployment.publish_event()
    deployment.run_pending()
    assert (receiver.requests[0].headers["x-key"], receiver.requests[0].headers["x-team"]) == ("k", "1")


def test_each_error_rejects_only_its_own_entry(make_deployment):
    deployment = make_deployment(max_endpoints=2)
    entries = [{"url": "ftp://a"}, {"reference": "1"}, {"reference": "1"}, {"colour": 1}, {"signing_secret": None}, {}]
    response = import_lines(
        deployment,
        build_acme_line(*entries),
        build_acme_line({}) | {"workspace": "a b"},
        7,
        {"event_type": "a b"},
        build_acme_line(),
    )
    assert list_remarks(response) == [
        (0, 0, "invalid_url"),
        (0, 2, "reference_taken"),
        (0, 3, "unknown_field"),
        (0, 4, "new_secret"),
        (0, 5, "endpoint_limit_reached"),
        (1, None, "invalid_id"),
        (2, None, "invalid_value"),
        (3, None, "malformed_event_type"),
        (4, None, "invalid_value"),
    ]
    assert (get_result_counts(response), len(deployment.list_keyrings())) == ({"created": 2, "refused": 5}, 2)


def test_subscription_to_an_archived_type_is_imported(deployment):
    response = import_lines(
        deployment, {"event_type": "old.type", "archived": True}, build_acme_line({"event_types": ["old.type"]})
    )
    assert get_result_counts(response) == {"created": 1}
    assert deployment.admin.get("/event-types/old.type").expect_success()["archived"]


def test_full_request_fits_the_limits_of_a_transaction(make_deployment):
    deployment = make_deployment(key_store="sealed")
    lines = [build_acme_line({"reference": "1", "enabled": False}) | {"workspace": f"w{n}"} for n in range(40)]
    assert get_result_counts(import_lines(deployment, *lines)) == {"created": 40}


@pytest.mark.parametrize("body", [{"lines": [build_acme_line(*[{}] * 101)]}, {"lines": [], "assumed_types": ["a"]}])
def test_request_over_the_limits_is_rejected_entirely(deployment, body):
    assert deployment.admin.post("/imports", body).status == 422
