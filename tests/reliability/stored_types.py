"""Finds the struct fields that a deployment has stored. A field's name includes its type, as in `Task.copy`."""

from contextlib import contextmanager

import msgspec
import msgspec.inspect
import pytest

from pombo_core.aws import rows
from pombo_core.aws.jobs import Job, ScheduledJob
from pombo_core.model.attempt import TaskMessage
from pombo_core.model.endpoint import Keyring

_SEPARATELY_STORED_FIELDS = {"Endpoint.health"}
"""Fields that are stored in separate row attributes, not in the endpoint's JSON."""
_SAMPLE_TYPE_NAMES = {
    "BackfillProgress": "Backfill",
    "ContinueRedrive": "RedriveRest",
    "Counts": "Tally",
    "DeleteUnusedKeyrings": "SweepKeyrings",
    "DisabledState": "Disabled",
    "EraseEventDeadLetters": "EraseEventsDeadLetters",
    "EraseResponses": "EraseAnswers",
    "EraseWorkspaceDeadLetters": "EraseDeadLetters",
    "EventSelection": "Selection",
    "EventTypeRecord": "TypeRecord",
    "FireTimers": "EndWaits",
    "FormatDefinition": "Definition",
    "HealthIndexEntry": "Entry",
    "MonitorInbox": "WatchInbox",
    "MonitorOrderingGroup": "WatchLine",
    "PublishOperationalEvent": "Announce",
    "ResealKeyrings": "Reseal",
    "Rollup": "Span",
    "RunRecoveryStep": "Recover",
    "ScheduledJob": "Planned",
    "TaskMessage": "Message",
    "TrackRetries": "FollowRetries",
    "WaitingTask": "Waiting",
    "_CreatedCancellation": "_Made",
    "_EventTypeCreation": "_Creating",
    "_EventMetadata": "_Head",
    "_PublishPlan": "_Plan",
    "_SealedKeyring": "_Sealed",
    "_StartedRecovery": "_Started",
    "_StartedRedrive": "_Started",
    "_TrackedRetries": "_Followed",
    "_WorkspacePlan": "_Plan",
}
"""By class name, the name that the released samples use for that class."""
_SAMPLE_FIELD_NAMES = {"Planned.chore": "Planned.job"}
"""Fields that the samples list under a name other than the stored one."""


def _format_field_name(struct_type, field):
    name = f"{_SAMPLE_TYPE_NAMES.get(struct_type.__name__, struct_type.__name__)}.{field.encode_name}"
    return _SAMPLE_FIELD_NAMES.get(name, name)


@contextmanager
def record_written_structs():
    """Yields a dict that collects each struct written to a row, keyed by its JSON."""
    written_structs = {}
    encode_attribute = rows.encode_attribute

    def encode_and_record(value):
        encoded_value = encode_attribute(value)
        if isinstance(value, msgspec.Struct):
            written_structs[encoded_value["S"]] = value
        return encoded_value

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rows, "encode_attribute", encode_and_record)
        yield written_structs


def list_populated_fields(sample, written_structs):
    string_values = [value.get("S") for table in sample["rows"].values() for row in table for value in row.values()]
    values = [written_structs[text] for text in string_values if text in written_structs]
    for queue_label, messages in sample["messages"].items():
        if message_type := {"chores": Job, "ingest": None}.get(queue_label.split()[0], TaskMessage):
            values += (msgspec.json.decode(message["body"], type=message_type) for message in messages)
    for name, versions in sample["secrets"].items():
        if "/endpoints/" in name:
            values += (msgspec.json.decode(text, type=Keyring) for text in versions.values())
    return set(_iter_populated_fields(values))


def _iter_populated_fields(value):
    if isinstance(value, msgspec.Struct):
        encoded_value = msgspec.to_builtins(value)
        for field in msgspec.structs.fields(value):
            name = _format_field_name(type(value), field)
            if name not in _SEPARATELY_STORED_FIELDS and (
                isinstance(encoded_value, list | tuple) or field.encode_name in encoded_value
            ):
                yield name
                yield from _iter_populated_fields(getattr(value, field.name))
    elif isinstance(value, dict | list | tuple | frozenset):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _iter_populated_fields(part)


def list_declared_fields(types):
    """Returns the fields of these types, of the types in messages and secrets, and of all nested types."""
    type_infos = map(msgspec.inspect.type_info, {*types, Keyring, TaskMessage, ScheduledJob})
    return {name for type_info in type_infos for name in _iter_declared_fields(type_info)}


def _iter_declared_fields(type_info):
    nested_types = [
        *getattr(type_info, "types", ()),
        *filter(None, (getattr(type_info, attribute_name, None) for attribute_name in ("item_type", "value_type"))),
    ]
    if isinstance(type_info, msgspec.inspect.Metadata):
        nested_types = [type_info.type]
    if isinstance(type_info, msgspec.inspect.StructType):
        fields = {_format_field_name(type_info.cls, field): field.type for field in type_info.fields}
        yield from fields.keys() - _SEPARATELY_STORED_FIELDS
        nested_types = [nested_type for name, nested_type in fields.items() if name not in _SEPARATELY_STORED_FIELDS]
    for nested_type in nested_types:
        yield from _iter_declared_fields(nested_type)
