"""Failure periods: the warning, the minimum duration before disabling, and the cross-workspace lists."""

import pytest

HOUR_SECONDS = 3600


def publish_and_run(deployment):
    deployment.publish_event()
    deployment.run_pending()


def advance_hours(deployment, hours):
    deployment.advance_clock(hours * HOUR_SECONDS)
    deployment.run_scheduled_worker()
    deployment.run_pending()


def list_endpoint_ids(deployment, health):
    return [endpoint["id"] for endpoint in deployment.admin.list_all("/endpoints", health=health, limit=1)]


def list_health_index_rows(deployment):
    return [row for row in deployment.scan_rows("registry") if row["pk"]["S"] in ("health#failing", "health#disabled")]


def test_each_failure_period_causes_one_warning_even_without_further_events(deployment, make_receiver):
    deployment.create_member("ana")
    endpoint = deployment.create_endpoint(make_receiver(404, 404, 200, 404).url + "?PRIVATE")
    publish_and_run(deployment)
    advance_hours(deployment, 23.9)
    assert deployment.list_sent_mail() == []
    advance_hours(deployment, 0.2)
    [mail] = deployment.list_sent_mail()
    assert "is failing" in mail.subject
    assert endpoint["id"] in mail.body
    assert "Failing since: 2027-03-01 12:20 UTC" in mail.body
    assert "PRIVATE" not in mail.body
    assert deployment.owner.list_all("/webhooks/activity")[0]["type"] == "warned"

    publish_and_run(deployment)
    advance_hours(deployment, 48)
    assert len(deployment.list_sent_mail()) == 1
    publish_and_run(deployment)
    publish_and_run(deployment)
    advance_hours(deployment, 23)
    assert len(deployment.list_sent_mail()) == 1
    advance_hours(deployment, 2)
    assert len(deployment.list_sent_mail()) == 2


def test_no_warning_is_sent_if_the_endpoint_recovered_or_is_disabled_or_warnings_are_off(deployment, make_receiver):
    deployment.create_member("ana")
    deployment.create_endpoint(make_receiver(404, 200))
    disabled_endpoint = deployment.create_endpoint(make_receiver(404))
    publish_and_run(deployment)
    publish_and_run(deployment)
    deployment.owner.patch(f"/webhooks/{disabled_endpoint['id']}", {"enabled": False}).expect_success()
    advance_hours(deployment, 25)
    assert [row["pk"]["S"] for row in list_health_index_rows(deployment)] == ["health#disabled"]
    deployment.owner.patch(f"/webhooks/{disabled_endpoint['id']}", {"enabled": True}).expect_success()
    advance_hours(deployment, 25)
    deployment.configure(warn_after_hours=0)
    publish_and_run(deployment)
    advance_hours(deployment, 25)
    assert (deployment.list_sent_mail(), list_endpoint_ids(deployment, "failing")) == ([], [disabled_endpoint["id"]])


@pytest.mark.parametrize(("setting", "off_value"), [("enabled", False), ("paused", True)])
def test_response_to_enabling_or_resuming_shows_the_failure_period_as_ended(
    deployment, make_receiver, setting, off_value
):
    endpoint = deployment.create_endpoint(make_receiver(404))
    publish_and_run(deployment)
    assert deployment.get_endpoint(endpoint)["failing_since"]
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {setting: off_value}).expect_success()
    response = deployment.owner.patch(f"/webhooks/{endpoint['id']}", {setting: not off_value}).expect_success()
    assert (response["failing_since"], response) == (None, deployment.get_endpoint(endpoint))


def test_failures_disable_only_after_the_minimum_duration_since_the_last_delivery_or_enabling(
    make_deployment, make_receiver
):
    deployment = make_deployment(disable_after=1, disable_min_hours=120)
    endpoint = deployment.create_endpoint(make_receiver(404, 200, 404))

    def is_enabled_after(hours):
        deployment.advance_clock(hours * HOUR_SECONDS)
        publish_and_run(deployment)
        return deployment.get_endpoint(endpoint)["enabled"]

    assert [is_enabled_after(hours) for hours in (0, 100, 100, 119, 2)] == [True, True, True, True, False]
    assert "120 hours" in deployment.get_endpoint(endpoint)["disabled_reason"]
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"enabled": True}).expect_success()
    assert is_enabled_after(1)


def test_time_spent_paused_does_not_count_as_failing(deployment, make_receiver):
    deployment.create_member("ana")
    path = f"/webhooks/{deployment.create_endpoint(make_receiver(404))['id']}"
    publish_and_run(deployment)
    deployment.owner.patch(path, {"paused": True}).expect_success()
    advance_hours(deployment, 25)
    deployment.owner.patch(path, {"paused": False}).expect_success()
    publish_and_run(deployment)
    advance_hours(deployment, 23)
    assert deployment.list_sent_mail() == []
    advance_hours(deployment, 2)
    assert len(deployment.list_sent_mail()) == 1


def test_status_410_disables_immediately_regardless_of_the_minimum_duration(make_deployment, make_receiver):
    deployment = make_deployment(disable_min_hours=120)
    endpoint = deployment.create_endpoint(make_receiver(410))
    publish_and_run(deployment)
    assert (list_endpoint_ids(deployment, "failing"), list_endpoint_ids(deployment, "disabled")) == (
        [],
        [endpoint["id"]],
    )


def test_lists_reflect_each_change_immediately(deployment, make_receiver):
    deployment.create_endpoint(make_receiver())
    flaky_id, dead_id = (
        deployment.create_endpoint(make_receiver(404, 200, 404))["id"],
        deployment.create_endpoint(make_receiver(404))["id"],
    )
    disabled_id = (
        deployment.create_workspace("other")
        .post("/webhooks", {"url": make_receiver().url, "enabled": False})
        .expect_success()["id"]
    )
    failing_lists = []
    for _ in range(3):
        publish_and_run(deployment)
        failing_lists.append(list_endpoint_ids(deployment, "failing"))
        advance_hours(deployment, 2)
    assert failing_lists == [[dead_id, flaky_id], [dead_id], [dead_id, flaky_id]]
    [listed_endpoint] = deployment.admin.list_all("/endpoints", health=" Disabled")
    assert (listed_endpoint["id"], listed_endpoint["workspace"], listed_endpoint["workspace_name"]) == (
        disabled_id,
        "other",
        "Other",
    )
    assert deployment.admin.get("/endpoints").error["param"] == "health"

    deployment.owner.patch(f"/webhooks/{dead_id}", {"enabled": False}).expect_success()
    assert (list_endpoint_ids(deployment, "failing"), list_endpoint_ids(deployment, "disabled")) == (
        [flaky_id],
        [disabled_id, dead_id],
    )
    deployment.owner.delete(f"/webhooks/{dead_id}").expect_success()
    for workspace in ("acme", "other"):
        deployment.admin.delete(f"/workspaces/{workspace}").expect_success()
    assert list_health_index_rows(deployment) == []


def test_endpoints_from_an_older_release_are_indexed_by_a_scan_that_terminates(deployment, make_receiver):
    deployment.create_endpoint(make_receiver())
    failing_endpoint, gone_endpoint = (
        deployment.create_endpoint(make_receiver(404)),
        deployment.create_endpoint(make_receiver(410)),
    )
    publish_and_run(deployment)
    table = deployment.get_resource("registry", "table")
    for row in deployment.scan_rows("registry"):
        if row["pk"]["S"].startswith("health#"):
            deployment.dynamodb.delete_item(TableName=table, Key={name: row[name] for name in ("pk", "sk")})
        elif "failing_since" in row:
            legacy_row = {
                name: value for name, value in row.items() if name not in ("failing_since", "on_failing_list")
            }
            deployment.dynamodb.put_item(TableName=table, Item=legacy_row)
    assert (list_endpoint_ids(deployment, "failing"), list_endpoint_ids(deployment, "disabled")) == ([], [])
    scans = []
    deployment.function_session.events.register("provide-client-params.dynamodb.Scan", lambda **_: scans.append(1))
    deployment.restart()
    deployment.run_scheduled_worker()
    assert (list_endpoint_ids(deployment, "failing"), list_endpoint_ids(deployment, "disabled")) == (
        [failing_endpoint["id"]],
        [gone_endpoint["id"]],
    )
    for _ in range(3):
        advance_hours(deployment, 2)
    assert len(scans) == 2


@pytest.mark.parametrize(("completed_scans", "expected_scan_count"), [(None, 0), (0, 2), (1, 1)])
def test_registry_is_scanned_only_while_an_upgraded_deployment_has_an_unfinished_backfill(
    deployment, make_receiver, completed_scans, expected_scan_count
):
    deployment.create_endpoint(make_receiver(410))
    publish_and_run(deployment)
    if completed_scans is not None:
        progress = f'{{"scans_done":{completed_scans},"not_before":"1970-01-01T00:00:00Z","after":null}}'
        row = {"pk": {"S": "health#backfill"}, "sk": {"S": "-"}, "d": {"S": progress}}
        deployment.dynamodb.put_item(TableName=deployment.get_resource("registry", "table"), Item=row)
    scans = []
    deployment.function_session.events.register("provide-client-params.dynamodb.Scan", lambda **_: scans.append(1))
    deployment.restart()
    for _ in range(3):
        advance_hours(deployment, 2)
    assert len(scans) == expected_scan_count


def test_only_the_first_workspace_that_a_process_creates_checks_for_an_empty_registry(deployment):
    queries = []
    deployment.function_session.events.register("provide-client-params.dynamodb.Query", lambda **_: queries.append(1))
    deployment.restart()
    for workspace_id in ("first", "second", "third"):
        deployment.admin.put(f"/workspaces/{workspace_id}", {"name": workspace_id}).expect_success()
    assert len(queries) == 1
