"""Tests the `pombo catalogue` commands."""

import json
import secrets

import pytest

PAID_SCHEMA = {"type": "object", "required": ["cents"], "properties": {"cents": {"type": "integer"}}}


@pytest.fixture
def type_name():
    """Returns a random event type name, because the tests share one deployment and its catalogue."""
    return f"t{secrets.token_hex(4)}.paid"


@pytest.fixture
def write_catalogue(tmp_path):
    def write(*events):
        (tmp_path / "events.json").write_text(json.dumps({"events": events}))
        return tmp_path / "events.json"

    return write


def test_push_adds_a_type_once_and_a_dry_run_does_not(cli, admin_client, type_name, write_catalogue):
    catalogue_file = write_catalogue(
        {"id": type_name, "label": " Paid ", "description": "Money.\n", "schema": PAID_SCHEMA, "example": {"cents": 1}}
    )
    assert f"add {type_name}" in cli("catalogue", "push", catalogue_file, "--dry-run").stdout
    cli("catalogue", "get", type_name, exit_code=4)
    cli("catalogue", "push", catalogue_file)
    assert admin_client.events.publish(type_name, {"cents": 1}).type == type_name
    assert cli.run_json("catalogue", "push", catalogue_file)["changes"] == []
    assert type_name in cli("catalogue").stdout
    assert '"cents": 1' in cli("catalogue", "get", type_name).stdout
    assert "cents: number;" in cli("catalogue", "types", "-l", "TypeScript").stdout


def test_breaking_change_aborts_whole_push_unless_forced(cli, admin_client, type_name, write_catalogue):
    cli("catalogue", "push", write_catalogue({"id": type_name, "schema": PAID_SCHEMA}))
    catalogue_file = write_catalogue(
        f"{type_name}.too", {"id": type_name, "schema": PAID_SCHEMA | {"properties": {"cents": {"type": "string"}}}}
    )
    for options in (["--dry-run"], []):
        output = cli("catalogue", "push", catalogue_file, *options, exit_code=1).stdout
        assert "breaking: data.cents can now be string" in output
        assert '-       "type": "integer"\n  +       "type": "string"' in output
    cli("catalogue", "push", catalogue_file, "--force", "--dry-run")
    cli("catalogue", "get", f"{type_name}.too", exit_code=4)
    cli("catalogue", "push", catalogue_file, "--force")
    assert admin_client.event_types.get(type_name).schema["properties"]["cents"] == {"type": "string"}


def test_type_missing_from_file_is_archived_only_by_prune_and_can_be_restored(
    cli, admin_client, type_name, write_catalogue
):
    cli("catalogue", "push", write_catalogue(type_name, f"{type_name}.old"))
    assert f"{type_name}.old" in cli.run_json("catalogue", "push", write_catalogue(type_name))["left_alone"]
    other_types = [
        {field: getattr(entry, field) for field in ("id", "label", "description", "default", "schema", "example")}
        for entry in admin_client.event_types.list()
        if entry.id != f"{type_name}.old"
    ]
    cli("catalogue", "push", write_catalogue(*other_types), "--prune", exit_code=1)
    cli("catalogue", "push", write_catalogue(*other_types), "--prune", "--force")
    assert admin_client.event_types.get(f"{type_name}.old").archived
    assert f"restore {type_name}.old" in cli("catalogue", "push", write_catalogue(f"{type_name}.old")).stdout
    cli("catalogue", "archive", type_name, "--yes")
    assert [admin_client.event_types.get(entry).archived for entry in (type_name, f"{type_name}.old")] == [True, False]


def test_type_exceeding_limit_is_detected_before_any_push(cli, admin_client, type_name, write_catalogue):
    result = cli("catalogue", "push", write_catalogue(type_name, {"id": "b", "label": "x" * 201}), exit_code=2)
    assert "'b': The label has 201 characters; the limit is 200." in result.stderr
    cli("catalogue", "get", type_name, exit_code=4)


def test_options_before_subcommand_are_applied(cli, admin_client):
    assert json.loads(cli("catalogue", "--json", "get", "email.sent").stdout)["id"] == "email.sent"


def test_too_many_types_are_detected_before_any_push(cli, admin_client, type_name, write_catalogue):
    remaining_capacity = 1000 - len(list(admin_client.event_types.list(archived=True)))
    names_within_limit = [f"{type_name}.n{n}" for n in range(remaining_capacity)]
    cli("catalogue", "push", write_catalogue(*names_within_limit), "--dry-run")
    for options in (["--dry-run"], ["--force"]):
        assert (
            "1,001 event types"
            in cli("catalogue", "push", write_catalogue(type_name, *names_within_limit), *options, exit_code=1).stderr
        )
        cli("catalogue", "get", type_name, exit_code=4)
