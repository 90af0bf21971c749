"""Defines row keys and write requests. A row's value is a Struct, stored as JSON in the attribute `d`.

Compressed content is in the attribute `z`. Ids sort by time (see `model/ids.py`), so a time range is a sort key range.
Queries use two sentinels in their bounds: "~" sorts after every character of an id, and `id + "-"` sorts immediately
after `id`, which makes a lower bound exclusive.
"""

from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from pombo_core.aws.schema import PARTITION_KEY, SORT_KEY, TTL_ATTRIBUTE
from pombo_core.model.ids import get_id_lower_bound

Row = dict[str, Any]
"""An item in DynamoDB's wire format, such as {"pk": {"S": "…"}}."""

IS_NEW = "attribute_not_exists(pk)"
EXISTS = "attribute_exists(pk)"


class RowKey(NamedTuple):
    table: str
    pk: str
    sk: str = "-"

    @classmethod
    def from_row(cls, table: str, row: Row) -> RowKey:
        return cls(table, row[PARTITION_KEY]["S"], row[SORT_KEY]["S"])

    @property
    def attributes(self) -> Row:
        return {PARTITION_KEY: {"S": self.pk}, SORT_KEY: {"S": self.sk}}


class KeyRange(NamedTuple):
    """The rows of one partition whose sort keys start with `prefix`."""

    table: str
    pk: str
    prefix: str = ""

    def build_key(self, name: str) -> RowKey:
        return RowKey(self.table, self.pk, self.prefix + name)


class Window(NamedTuple):
    """The page size and time range of a list query. `before` is the last id of the previous page."""

    limit: int = 100
    since: datetime | None = None
    until: datetime | None = None
    before: str | None = None

    def get_bounds(self, id_prefix: str) -> tuple[str, str]:
        """Returns the inclusive lower and exclusive upper bound of the ids with `id_prefix` in this window."""
        low = get_id_lower_bound(id_prefix, self.since) if self.since else id_prefix
        high = get_id_lower_bound(id_prefix, self.until) if self.until else id_prefix + "~"
        return low, min(high, self.before or high)

    def clamp_start(self, earliest_start: datetime) -> Window:
        return self._replace(since=max(self.since or earliest_start, earliest_start))


def encode_attribute(value: Any) -> Row:
    match value:
        case bool():
            return {"BOOL": value}
        case str():
            return {"S": value}
        case int():
            return {"N": str(value)}
        case frozenset():
            return {"SS": sorted(value)}
        case bytes():
            return {"B": value}
    return {"S": msgspec.json.encode(value).decode()}


def decode_value[T](row: Row, value_type: type[T], attribute_name: str = "d") -> T:
    return msgspec.json.decode(row[attribute_name]["S"], type=value_type)


def decode_number(row: Row, attribute_name: str) -> int:
    return int(row[attribute_name]["N"]) if attribute_name in row else 0


class Write(NamedTuple):
    """A DynamoDB write request that is built but not yet executed, so that several can form one transaction."""

    action: str
    key: RowKey
    request: dict[str, Any]
    failure_error: Exception | None = None

    def with_condition(self, condition: str, failure_error: Exception | None = None, **values: Any) -> Write:
        """Adds a condition. If it fails, `Database.commit` raises `failure_error`, or returns False if that is None."""
        request = {**self.request, "ConditionExpression": condition}
        return Write(self.action, self.key, _add_expression_values(request, values), failure_error)


def _add_expression_values(request: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    if not values:
        return request
    expression_values = {f":{name}": encode_attribute(value) for name, value in values.items()}
    return {**request, "ExpressionAttributeValues": request.get("ExpressionAttributeValues", {}) | expression_values}


def build_put(
    key: RowKey, value: msgspec.Struct | None, expires_at: datetime | None = None, **extra_attributes: Any
) -> Write:
    attributes = {"d": value, TTL_ATTRIBUTE: expires_at and int(expires_at.timestamp()), **extra_attributes}
    row = key.attributes | {
        name: encode_attribute(attribute_value)
        for name, attribute_value in attributes.items()
        if attribute_value is not None
    }
    return Write("Put", key, {"Item": row})


def build_update(key: RowKey, expression: str, **values: Any) -> Write:
    """Builds an update. `ttl` is a reserved word in DynamoDB, so `expression` must refer to it as `#ttl`."""
    names = {"ExpressionAttributeNames": {"#ttl": TTL_ATTRIBUTE}} if "#ttl" in expression else {}
    return Write(
        "Update", key, _add_expression_values({"Key": key.attributes, "UpdateExpression": expression, **names}, values)
    )


def build_delete(key: RowKey) -> Write:
    return Write("Delete", key, {"Key": key.attributes})


def build_condition_check(key: RowKey) -> Write:
    return Write("ConditionCheck", key, {"Key": key.attributes})
