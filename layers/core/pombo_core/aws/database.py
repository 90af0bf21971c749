"""Wraps DynamoDB, and handles pagination, partial responses and conflicts. Every read is strongly consistent."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched, chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from botocore.exceptions import ClientError

from pombo_core.aws.calls import iterate_with_backoff, map_in_parallel, retry_unprocessed
from pombo_core.aws.rows import KeyRange, Row, RowKey, Window, Write, build_delete
from pombo_core.aws.schema import SORT_KEY

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient


MAX_TRANSACTION_WRITES = 100
"""DynamoDB's limit for one transaction."""
_MAX_PAGE_SIZE = 20_000
"""More rows than fit the 1 MB that DynamoDB reads in one call."""
_METHOD_BY_ACTION = {"Put": "put_item", "Update": "update_item", "Delete": "delete_item"}
_TRANSIENT_REASONS = {"TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"}


def _decode_raw_response(response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: Any) -> None:
    """Skips botocore's parsing of each attribute, which is most of a read's CPU. Binary values stay base64."""
    if response_dict["status_code"] == 200:
        customized_response_dict.update(msgspec.json.decode(response_dict["body"]))
        response_dict["body"] = b"{}"


class ConditionFailure(NamedTuple):
    """The first write of a transaction whose condition failed, and the row as it was then, which is empty if absent."""

    write: Write
    row: Row


class Database:
    def __init__(self, client: DynamoDBClient, table_names: Mapping[str, str]) -> None:
        client.meta.events.register("before-parse.dynamodb", _decode_raw_response)
        self._client: Any = client
        self._table_names = table_names
        self._tables_by_name = {table_name: table for table, table_name in table_names.items()}

    def get(self, key: RowKey) -> Row | None:
        response = self._client.get_item(
            TableName=self._table_names[key.table], Key=key.attributes, ConsistentRead=True
        )
        row: Row | None = response.get("Item")
        return row

    def get_many(self, keys: Iterable[RowKey]) -> dict[RowKey, Row]:
        rows_by_key: dict[RowKey, Row] = {}

        def read_batch(batch: Sequence[RowKey]) -> Sequence[RowKey]:
            request: dict[str, Any] = {}
            for key in batch:
                table_request = request.setdefault(self._table_names[key.table], {"Keys": [], "ConsistentRead": True})
                table_request["Keys"].append(key.attributes)
            response = self._client.batch_get_item(RequestItems=request)
            for table_name, rows in response.get("Responses", {}).items():
                rows_by_key.update((RowKey.from_row(self._tables_by_name[table_name], row), row) for row in rows)
            unprocessed_keys = response.get("UnprocessedKeys", {})
            return [
                RowKey.from_row(self._tables_by_name[table_name], row)
                for table_name in unprocessed_keys
                for row in unprocessed_keys[table_name]["Keys"]
            ]

        map_in_parallel(lambda batch: retry_unprocessed(read_batch, batch), batched(dict.fromkeys(keys), 100))
        return rows_by_key

    def query_rows(
        self,
        key_range: KeyRange,
        low: str = "",
        high: str = "~",
        *,
        descending: bool = False,
        page_size: int = 1000,
        keys_only: bool = False,
    ) -> Iterator[Row]:
        """Returns the rows whose sort key, without the range's prefix, is in [`low`, `high`).

        The first page is read immediately, and later pages on demand.
        """
        if low >= high:
            return iter(())
        end_key = key_range.prefix + high
        request = self._build_query_request(key_range, low, high, descending=descending)
        request |= {"ProjectionExpression": SORT_KEY} if keys_only else {}

        def read_pages(response: dict[str, Any], limit: int) -> Iterator[list[Row]]:
            yield response["Items"]
            while start_key := response.get("LastEvaluatedKey"):
                limit = min(limit * 4, 1000)
                response = self._client.query(**request, Limit=limit, ExclusiveStartKey=start_key)
                yield response["Items"]

        first_response = self._client.query(**request, Limit=page_size)
        return (
            row for row in chain.from_iterable(read_pages(first_response, page_size)) if row[SORT_KEY]["S"] != end_key
        )

    def query_value_pages[T](
        self,
        key_range: KeyRange,
        low: str,
        high: str,
        value_type: type[T],
        *,
        descending: bool = False,
        page_size: int = _MAX_PAGE_SIZE,
    ) -> Iterator[list[T]]:
        """Yields the decoded values of the rows in [`low`, `high`], in pages that grow to 1 MB.

        It uses a fraction of the CPU of `query_rows`, because each page is decoded in one call.
        """
        request = self._build_query_request(key_range, low, high, descending=descending) | {"ProjectionExpression": "d"}
        decoder = msgspec.json.Decoder(list[value_type])  # type: ignore[valid-type]
        while low <= high:
            response = self._client.query(**request, Limit=min(page_size, _MAX_PAGE_SIZE))
            yield decoder.decode(f"[{','.join([row['d']['S'] for row in response['Items']])}]")
            if "LastEvaluatedKey" not in response:
                return
            request["ExclusiveStartKey"], page_size = response["LastEvaluatedKey"], page_size * 4

    def query_containing(
        self, key_range: KeyRange, low: str, high: str, substrings: Sequence[str], limit: int, *, descending: bool
    ) -> tuple[list[Row], str | None]:
        """Reads up to `limit` rows or 1 MB, and returns those whose value contains one of `substrings`.

        Also returns the last sort key read, without the range's prefix, or None at the end of the range.
        """
        if low >= high:
            return [], None
        request = self._build_query_request(key_range, low, high, descending=descending)
        request["ExpressionAttributeValues"] |= {
            f":t{index}": {"S": substring} for index, substring in enumerate(substrings)
        }
        condition = " OR ".join(f"contains(d, :t{index})" for index in range(len(substrings)))
        response = self._client.query(**request, FilterExpression=condition, Limit=min(limit, _MAX_PAGE_SIZE))
        rows = [row for row in response["Items"] if row[SORT_KEY]["S"] != key_range.prefix + high]
        last_key = response.get("LastEvaluatedKey")
        return rows, last_key[SORT_KEY]["S"].removeprefix(key_range.prefix) if last_key else None

    def query_merged(
        self, ranges: Sequence[KeyRange], low: str, high: str, expected_count: int, *, descending: bool
    ) -> Iterator[tuple[str, Row]]:
        """Merges several key ranges in sort order. Each row is paired with its sort key, without the range's prefix."""
        page_size = min(expected_count, 2 * expected_count // max(len(ranges), 1) + 4) + 1

        def query_named_rows(key_range: KeyRange) -> Iterator[tuple[str, Row]]:
            rows = self.query_rows(key_range, low, high, descending=descending, page_size=page_size)
            return ((row[SORT_KEY]["S"].removeprefix(key_range.prefix), row) for row in rows)

        return heapq.merge(*map_in_parallel(query_named_rows, ranges), key=lambda entry: entry[0], reverse=descending)

    def query_newest_first(self, ranges: Sequence[KeyRange], id_prefix: str, window: Window) -> Iterator[Row]:
        entries = self.query_merged(ranges, *window.get_bounds(id_prefix), window.limit + 1, descending=True)
        return (row for _, row in entries)

    def scan(self, table: str, prefix: str, after: RowKey | None) -> tuple[list[Row], RowKey | None]:
        """Returns one page of the table's rows whose sort key starts with `prefix`, and the next page's start key."""
        response = self._client.scan(
            TableName=self._table_names[table],
            FilterExpression="begins_with(sk, :prefix)",
            ExpressionAttributeValues={":prefix": {"S": prefix}},
            ConsistentRead=True,
            Limit=1000,
            **({"ExclusiveStartKey": after.attributes} if after else {}),
        )
        last_key = response.get("LastEvaluatedKey")
        return response["Items"], RowKey.from_row(table, last_key) if last_key else None

    def write(self, write: Write) -> Row | None:
        """Returns None if it was written, else the row that failed its condition, which is empty if absent."""
        method = getattr(self._client, _METHOD_BY_ACTION[write.action])
        for _ in iterate_with_backoff():
            try:
                method(**self._build_write_request(write))
                break
            except self._client.exceptions.ConditionalCheckFailedException as error:
                existing_row: Row = error.response.get("Item", {})
                # If botocore repeated a put that had succeeded, the row that failed the condition is our own.
                return None if existing_row == write.request.get("Item") else existing_row
            except self._client.exceptions.TransactionConflictException:
                continue
        return None

    def write_many(self, writes: Iterable[Write]) -> None:
        """Executes unconditional puts and deletes, in no particular order."""

        def send_batch(batch: Sequence[Write]) -> Sequence[Write]:
            request: dict[str, list[Any]] = {}
            for write in batch:
                request.setdefault(self._table_names[write.key.table], []).append(
                    {f"{write.action}Request": write.request}
                )
            unprocessed_items = self._client.batch_write_item(RequestItems=request).get("UnprocessedItems", {})
            unprocessed_keys = {
                RowKey.from_row(self._tables_by_name[table_name], body.get("Item") or body["Key"])
                for table_name, entries in unprocessed_items.items()
                for entry in entries
                for body in entry.values()
            }
            return [write for write in batch if write.key in unprocessed_keys]

        def send_sequentially(batches: Sequence[Sequence[Write]]) -> None:
            for batch in batches:
                retry_unprocessed(send_batch, batch)

        # Each thread makes two calls. On a small function's share of a CPU, starting one takes about as long as a call.
        unique_writes = list({write.key: write for write in writes}.values())
        map_in_parallel(send_sequentially, batched(batched(unique_writes, 25), 2))

    def commit(self, *writes: Write) -> bool:
        """Commits `writes` in one transaction.

        If a condition fails, raises that write's `failure_error`, or returns False if it has none.
        """
        failure = self.try_commit(*writes)
        if failure and failure.write.failure_error:
            raise failure.write.failure_error
        return failure is None

    def try_commit(self, *writes: Write) -> ConditionFailure | None:
        """Commits `writes` in one transaction. Returns None on success, or the first failed condition."""
        request = [{write.action: self._build_write_request(write)} for write in writes]
        for _ in iterate_with_backoff():
            try:
                self._client.transact_write_items(TransactItems=request)
                break
            except ClientError as error:
                reasons = [reason.get("Code") for reason in error.response.get("CancellationReasons", [])]
                if "ConditionalCheckFailed" in reasons:
                    failed_index = reasons.index("ConditionalCheckFailed")
                    return ConditionFailure(
                        writes[failed_index], dict(error.response["CancellationReasons"][failed_index].get("Item", {}))
                    )
                if _TRANSIENT_REASONS.isdisjoint(reasons):
                    raise
        return None

    def delete(self, key: RowKey) -> None:
        self.write(build_delete(key))

    def delete_page(self, key_range: KeyRange) -> bool:
        """Deletes up to 400 rows of `key_range`. Returns False if it was empty."""
        writes = [
            build_delete(RowKey.from_row(key_range.table, row))
            for row in islice(self.query_rows(key_range, page_size=400), 400)
        ]
        self.write_many(writes)
        return bool(writes)

    def _build_write_request(self, write: Write) -> dict[str, Any]:
        return_values = (
            {"ReturnValuesOnConditionCheckFailure": "ALL_OLD"} if "ConditionExpression" in write.request else {}
        )
        return {"TableName": self._table_names[write.key.table], **write.request, **return_values}

    def _build_query_request(self, key_range: KeyRange, low: str, high: str, *, descending: bool) -> dict[str, Any]:
        bounds = {":pk": key_range.pk, ":low": key_range.prefix + low or " ", ":high": key_range.prefix + high}
        return {
            "TableName": self._table_names[key_range.table],
            "KeyConditionExpression": "pk = :pk AND sk BETWEEN :low AND :high",
            "ExpressionAttributeValues": {placeholder: {"S": bound} for placeholder, bound in bounds.items()},
            "ScanIndexForward": not descending,
            "ConsistentRead": True,
        }


def commit_groups(database: Database, groups: Iterable[Sequence[Write]]) -> bool:
    """Commits each group atomically, in as few transactions as possible. No two groups may write the same row.

    Returns False if a condition failed. The other groups in that transaction are then not written either.
    """
    transactions: list[list[Write]] = []
    for group in groups:
        if not transactions or len(transactions[-1]) + len(group) > MAX_TRANSACTION_WRITES:
            transactions.append([])
        transactions[-1] += group
    return not any(map_in_parallel(lambda writes: database.try_commit(*writes), transactions))
