"""An in-memory DynamoDB stub with sorted partitions, which counts the units that AWS would bill.

Condition expressions are not evaluated, because no benchmark has concurrent writers or repeats a request.
"""

import math
import re
import time
from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import msgspec

from pombo_core.aws import schema

Json = dict[str, Any]

READ_UNIT_BYTES = 4096
WRITE_UNIT_BYTES = 1024
PAGE_BYTES = 1024 * 1024
MONTH_SECONDS = 30 * 86_400
TTL_LAG_SECONDS = 2 * 86_400


def compute_row_size(row: Json) -> int:
    total = 0
    for name, attribute in row.items():
        [(kind, value)] = attribute.items()
        match kind:
            case "S":
                total += len(name) + len(value.encode())
            case "B":
                total += len(name) + len(value.rstrip("=")) * 3 // 4
            case "N":
                total += len(name) + (len(value) + 1) // 2 + 1
            case "SS":
                total += len(name) + sum(map(len, value))
            case _:
                total += len(name) + 1
    return total


def compute_byte_months(row: Json) -> int:
    """Returns the storage billed for `row` in one month, including DynamoDB's overhead of 100 bytes per row."""
    lifetime_seconds = (
        int(row[schema.TTL_ATTRIBUTE]["N"]) - time.time() + TTL_LAG_SECONDS
        if schema.TTL_ATTRIBUTE in row
        else MONTH_SECONDS
    )
    return round((compute_row_size(row) + 100) * min(lifetime_seconds / MONTH_SECONDS, 1)) if row else 0


class StoredRow(NamedTuple):
    """A row encoded as JSON, which takes a fifth of the memory of a dict."""

    document: bytes = b"{}"
    size: int = 0


class Partition:
    def __init__(self) -> None:
        self.rows: dict[str, StoredRow] = {}
        self.sort_keys: list[str] = []


class DynamoDbStub:
    """Each public method implements the DynamoDB operation of the same name."""

    def __init__(self, units: Counter[str]) -> None:
        self._units = units
        self._partitions = defaultdict[tuple[str, str], Partition](Partition)
        self.inserted_rows: list[tuple[str, Json]] = []
        """Tuples of table name and row, for the inserts that pass the filter of the table's stream."""

    def get_item(self, request: Json) -> Json:
        row = self._read_row(request["TableName"], request["Key"])
        return {"Item": row} if row else {}

    def batch_get_item(self, request: Json) -> Json:
        rows_by_table = {
            table: [row for key in table_request["Keys"] if (row := self._read_row(table, key))]
            for table, table_request in request["RequestItems"].items()
        }
        return {"Responses": rows_by_table, "UnprocessedKeys": {}}

    def query(self, request: Json) -> Json:
        """Reads the partition `:pk`, optionally limited to sort keys from `:low` to `:high`.

        Supports `contains(d, ...)` filters and a projection to one attribute. Both apply after the page is read and
        billed.
        """
        values = {name: value["S"] for name, value in request["ExpressionAttributeValues"].items()}
        partition = self._partitions[request["TableName"], values[":pk"]]
        sort_keys = partition.sort_keys
        is_ascending = request.get("ScanIndexForward", True)
        start = bisect_left(sort_keys, values.get(":low", ""))
        end = bisect_right(sort_keys, values.get(":high", "~"))
        if start_key := request.get("ExclusiveStartKey"):
            last_sort_key = start_key["sk"]["S"]
            if is_ascending:
                start = bisect_right(sort_keys, last_sort_key)
            else:
                end = bisect_left(sort_keys, last_sort_key)
        rows, size, response_fields = [], 0, Json()
        for index in range(start, end) if is_ascending else reversed(range(start, end)):
            row = partition.rows[sort_keys[index]]
            rows.append(msgspec.Raw(row.document))
            size += row.size
            if len(rows) == request.get("Limit") or size >= PAGE_BYTES:
                response_fields = {"LastEvaluatedKey": {"pk": {"S": values[":pk"]}, "sk": {"S": sort_keys[index]}}}
                break
        response_fields["ConsumedCapacity"] = {"CapacityUnits": self._bill_read(size)}
        if substrings := [
            values[name] for name in re.findall(r"contains\(d, (:\w+)\)", request.get("FilterExpression", ""))
        ]:
            rows = [
                row for row in rows if any(substring in msgspec.json.decode(row)["d"]["S"] for substring in substrings)
            ]
        if name := request.get("ProjectionExpression"):
            rows = [msgspec.Raw(msgspec.json.encode({name: msgspec.json.decode(row)[name]})) for row in rows]
        return {"Items": rows, "Count": len(rows), **response_fields}

    def put_item(self, request: Json) -> Json:
        return self._write_row(request["TableName"], "Put", request)

    def update_item(self, request: Json) -> Json:
        return self._write_row(request["TableName"], "Update", request)

    def delete_item(self, request: Json) -> Json:
        return self._write_row(request["TableName"], "Delete", request)

    def batch_write_item(self, request: Json) -> Json:
        for table, entries in request["RequestItems"].items():
            for entry in entries:
                [(action, write)] = entry.items()
                self._write_row(table, action.removesuffix("Request"), write)
        return {"UnprocessedItems": {}}

    def transact_write_items(self, request: Json) -> Json:
        for entry in request["TransactItems"]:
            [(action, write)] = entry.items()
            self._write_row(write["TableName"], action, write, unit_multiplier=2)
        return {}

    def _read_row(self, table: str, key: Json) -> msgspec.Raw | None:
        row = self._partitions[table, key["pk"]["S"]].rows.get(key["sk"]["S"], StoredRow())
        self._bill_read(row.size)
        return msgspec.Raw(row.document) if row.size else None

    def _bill_read(self, size: int) -> int:
        units = math.ceil(size / READ_UNIT_BYTES) or 1  # An empty read also costs one unit.
        self._units["read units"] += units
        return units

    def _write_row(self, table: str, action: str, request: Json, unit_multiplier: int = 1) -> Json:
        key = request.get("Item") or request["Key"]
        partition, sort_key = self._partitions[table, key["pk"]["S"]], key["sk"]["S"]
        stored_row = partition.rows.get(sort_key, StoredRow())
        old_row = msgspec.json.decode(stored_row.document)
        if action == "Update":
            new_row = _apply_update(old_row or key, request)
        else:
            new_row = {"Put": key, "Delete": {}, "ConditionCheck": old_row}[action]
        old_size, new_size = stored_row.size, compute_row_size(new_row)
        if new_row:
            partition.rows[sort_key] = StoredRow(msgspec.json.encode(new_row), new_size)
        if new_row and not old_row:
            insort(partition.sort_keys, sort_key)
            self._append_to_stream(table.rpartition("-")[2], new_row)
        if old_row and not new_row:
            del partition.rows[sort_key], partition.sort_keys[bisect_left(partition.sort_keys, sort_key)]
        self._units["write units"] += unit_multiplier * (math.ceil(max(old_size, new_size) / WRITE_UNIT_BYTES) or 1)
        self._units["byte-months"] += compute_byte_months(new_row) - compute_byte_months(old_row)
        return {}

    def _append_to_stream(self, table: str, row: Json) -> None:
        stream = schema.TABLES.get(table)
        if stream and row[stream.key]["S"].startswith(stream.prefix):
            self.inserted_rows.append((table, row))


def _apply_update(row: Json, request: Json) -> Json:
    row, values = dict(row), request.get("ExpressionAttributeValues", {})
    _, *clauses = re.split(r"\b(SET|ADD|REMOVE) ", request["UpdateExpression"])
    for action, clause in zip(clauses[::2], clauses[1::2], strict=True):
        for name, *operands in (part.replace("=", " ").split() for part in clause.split(",")):
            if action == "REMOVE":
                row.pop(name, None)
                continue
            [value] = (values[operand] for operand in operands)
            if action == "SET":
                row[name] = value
            elif "SS" in value:
                row[name] = {"SS": sorted({*row.get(name, value)["SS"], *value["SS"]})}
            else:
                row[name] = {"N": str(int(row.get(name, {"N": 0})["N"]) + int(value["N"]))}
    return row
