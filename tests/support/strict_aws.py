"""Validates every call on moto against AWS's limits and rules, many of which the emulators do not enforce.

A violation fails the test immediately. It is not raised as an AWS error, which the code under test could catch and
retry.
"""

import json
import re
import time
from collections import Counter
from datetime import datetime
from functools import cache
from importlib.resources import files

import pytest
from botocore.awsrequest import AWSResponse
from botocore.validate import ParamValidator

KIB, MIB = 1024, 1024 * 1024
RESERVED_WORDS = frozenset((files("moto.dynamodb.parsing") / "reserved_keywords.txt").read_text().split())
_valid_call_hashes = set()


class AwsRuleViolationError(pytest.fail.Exception):
    pass


def require(condition, message):
    if not condition:
        raise AwsRuleViolationError(f"AWS would reject this call: {message}")


def enforce_rules(session):
    """Registers the validation hooks. Must be called before the session creates a client."""
    session.events.register_last("before-parameter-build", _check_call)


def require_consistent_reads(session):
    """Requires consistent reads. No table has an index, so every read can be consistent and avoid stale rows."""

    def check_read(params, model, **_):
        if model.name in ("GetItem", "Query", "Scan", "BatchGetItem"):
            for read in params["RequestItems"].values() if "RequestItems" in params else [params]:
                if not read.get("ConsistentRead") or "IndexName" in read:
                    pytest.fail(f"This {model.name} could return stale rows: it is not a consistent read.")

    session.events.register("before-parameter-build.dynamodb", check_read)


def check_lambda_response(response):
    require(len(json.dumps(response)) <= 6 * MIB, "the Lambda response exceeds 6 MB")


def build_error_response(code, status=400, **fields):
    """Builds the return value of a `before-call` hook: an AWS error after botocore has exhausted its retries."""
    return AWSResponse("", status, {}, None), {"Error": {"Code": code, "Message": code}, **fields}


class StaleSecrets:
    """Simulates the eventual consistency of Secrets Manager.

    For `lag_seconds` after a write, reads return the previous value.
    """

    def __init__(self, session):
        self.lag_seconds, self._last_writes = 0, {}
        session.events.register("before-parameter-build.secrets-manager", self._track_call)
        session.events.register("before-call.secrets-manager.GetSecretValue", self._hide_recent_write)

    def _track_call(self, params, model, context, **_):
        name = params.get("Name") or params.get("SecretId")
        if model.name in ("CreateSecret", "PutSecretValue"):
            self._last_writes[name] = time.time(), model.name, params.get("ClientRequestToken")
        elif model.name == "GetSecretValue" and name in self._last_writes:
            written_at, write_operation, version = self._last_writes[name]
            if time.time() - written_at < self.lag_seconds:
                context["is_write_hidden"] = write_operation == "CreateSecret" or params.get("VersionId") == version
                if "VersionId" not in params:
                    params["VersionStage"] = "AWSPREVIOUS"

    def _hide_recent_write(self, context, **_):
        return build_error_response("ResourceNotFoundException") if context.get("is_write_hidden") else None


def _check_call(params, model, **_):
    service = model.service_model.service_name
    call_hash = hash((service, model.name, repr(params)))
    if call_hash in _valid_call_hashes:
        return
    if model.input_shape is not None:
        # The functions disable botocore's validation, which never checks upper bounds or patterns anyway.
        report = ParamValidator().validate(params, model.input_shape)
        require(not report.has_errors(), report.generate_report())
        _check_shape(params, model.input_shape, model.name)
    if check_service_rules := _CHECKS_BY_SERVICE.get(service):
        check_service_rules(model.name, params)
    if service != "stepfunctions":  # Its rules also depend on the clock.
        _valid_call_hashes.add(call_hash)


def _check_shape(value, shape, path):
    limits = shape.metadata
    if "max" in limits:
        size = value if isinstance(value, int | float) else len(value)
        require(size <= limits["max"], f"{path} exceeds the maximum of {limits['max']}: {size}")
    if shape.type_name == "string":
        require(not re.search("[\ud800-\udfff]", value), f"{path} is not valid Unicode")
        require(value in limits.get("enum", [value]), f"{path} must be one of {limits.get('enum')}")
        pattern = _compile_pattern(limits.get("pattern", ""))
        require(pattern.search(value), f"{path} must match {pattern.pattern}")
    elif shape.type_name == "structure" and not shape.is_document_type:
        for name, member in value.items():
            _check_shape(member, shape.members[name], f"{path}.{name}")
    elif shape.type_name == "list":
        for member in value:
            _check_shape(member, shape.member, path)
    elif shape.type_name == "map":
        for key, member in value.items():
            _check_shape(key, shape.key, path)
            _check_shape(member, shape.value, path)


@cache
def _compile_pattern(pattern):
    """Compiles a service model's Java regex. A pattern with a Unicode property class matches any value."""
    return re.compile("" if r"\p{" in pattern else pattern)


def _count_bytes(text):
    return len(text.encode() if isinstance(text, str) else text)


# SQS

_INVALID_XML_CHARACTER = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def _check_sqs_call(operation, params):
    if operation.endswith("Batch"):
        ids = [entry["Id"] for entry in params["Entries"]]
        require(1 <= len(ids) <= 10, f"Entries must have 1 to 10 entries, not {len(ids)}")
        require(len(set(ids)) == len(ids), f"Entries has a duplicate Id: {ids}")
        require(
            all(re.fullmatch(r"[A-Za-z0-9_-]{1,80}", entry_id) for entry_id in ids),
            f"each Id must be 1 to 80 letters, digits, underscores or hyphens: {ids}",
        )
    entries = params.get("Entries", [params])
    for entry in entries:
        require(0 <= entry.get("VisibilityTimeout", 0) <= 43200, "VisibilityTimeout must be 0 to 43,200 seconds")
    if operation.startswith("SendMessage"):
        require(sum(map(_validate_and_measure_message, entries)) <= MIB, "the total message size exceeds 1 MiB")
    if operation == "ReceiveMessage":
        require(1 <= params.get("MaxNumberOfMessages", 1) <= 10, "MaxNumberOfMessages must be 1 to 10")
        require(0 <= params.get("WaitTimeSeconds", 0) <= 20, "WaitTimeSeconds must be 0 to 20")


def _validate_and_measure_message(message):
    require(message["MessageBody"], "MessageBody must not be empty")
    require(0 <= message.get("DelaySeconds", 0) <= 900, "DelaySeconds must be 0 to 900")
    require(
        re.fullmatch("[!-~]{1,128}", message.get("MessageGroupId", "-")),
        "MessageGroupId must be 1 to 128 printable ASCII characters, without spaces",
    )
    attributes = message.get("MessageAttributes", {})
    require(len(attributes) <= 10, f"MessageAttributes must have at most 10 entries, not {len(attributes)}")
    parts = [message["MessageBody"]]
    for name, attribute in attributes.items():
        require(
            re.fullmatch(r"(?!(?i:aws|amazon)\.)[\w-]+(\.[\w-]+)*", name, re.ASCII),
            f"{name!r} is not a valid message attribute name",
        )
        require(all(attribute.values()), f"message attribute {name!r} has an empty type or value")
        parts += [name, *attribute.values()]
    require(
        not any(_INVALID_XML_CHARACTER.search(part) for part in parts if isinstance(part, str)),
        "MessageBody or MessageAttributes contains an invalid XML character",
    )
    return sum(map(_count_bytes, parts))


# DynamoDB

_MAX_KEY_BYTES = {"pk": 2048, "sk": 1024}
_EXPRESSION_FIELDS = [f"{kind}Expression" for kind in ("Condition", "Update", "KeyCondition", "Filter", "Projection")]
_EXPRESSION_KEYWORDS = {"AND", "OR", "NOT", "BETWEEN", "IN", "SET", "ADD", "REMOVE", "DELETE"}


def _check_dynamodb_call(operation, params):
    match operation:
        case "BatchGetItem":
            reads = params["RequestItems"].items()
            _check_batch([{"TableName": table, "Key": key} for table, read in reads for key in read["Keys"]], 100, 16)
        case "BatchWriteItem":
            writes = [
                (table, write) for table, table_writes in params["RequestItems"].items() for write in table_writes
            ]
            _check_batch([{"TableName": table, **body} for table, write in writes for body in write.values()], 25, 16)
        case "TransactWriteItems":
            _check_batch([body for write in params["TransactItems"] for body in write.values()], 100, 4)
        case "GetItem" | "PutItem" | "UpdateItem" | "DeleteItem" | "Query" | "Scan":
            _validate_and_measure_request(params)


def _check_batch(requests, max_items, max_mebibytes):
    require(1 <= len(requests) <= max_items, f"the request must have 1 to {max_items} items, not {len(requests)}")
    require(
        sum(map(_validate_and_measure_request, requests)) <= max_mebibytes * MIB,
        f"the request exceeds {max_mebibytes} MB",
    )
    key_counts = Counter(
        (request["TableName"], *(str((request.get("Item") or request["Key"]).get(name)) for name in _MAX_KEY_BYTES))
        for request in requests
    )
    require(max(key_counts.values()) == 1, "the request contains a duplicate item key")


def _validate_and_measure_request(request):
    row = request.get("Item") or request.get("Key") or request.get("ExclusiveStartKey") or {}
    for name in _MAX_KEY_BYTES.keys() & row.keys():
        _check_key(name, row[name])
    _check_expressions(request)
    size = _get_item_size(row)
    if "UpdateExpression" in request:
        size += sum(map(_get_value_size, request.get("ExpressionAttributeValues", {}).values()))
    require(size <= 400 * KIB, f"the item exceeds 400 KB: {size} bytes")
    return size


def _check_key(name, value):
    require(1 <= _get_value_size(value) <= _MAX_KEY_BYTES[name], f"{name} must be 1 to {_MAX_KEY_BYTES[name]} bytes")


def _get_item_size(row):
    return sum(_count_bytes(name) + _get_value_size(value) for name, value in row.items())


def _get_value_size(value):
    require(len(value) == 1, f"an attribute value must have exactly one type, not {list(value)}")
    [(type_code, content)] = value.items()
    match type_code:
        case "S" | "B":
            return _count_bytes(content)
        case "N":
            digits = re.sub(r"[eE].*|\D", "", content).strip("0")
            require(
                re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", content) and len(digits) <= 38,
                f"N must be a number of at most 38 significant digits, not {content!r}",
            )
            return len(digits) // 2 + 2
        case "M":
            return 3 + len(content) + _get_item_size(content)
        case "L":
            return 3 + len(content) + sum(map(_get_value_size, content))
        case "SS" | "NS" | "BS":
            require(
                content and len(set(content)) == len(content), f"{type_code} must not be empty or contain duplicates"
            )
            return sum(map(_count_bytes, content))
    return 1


def _check_expressions(request):
    expressions = [request[name] for name in _EXPRESSION_FIELDS if name in request]
    require(
        all(1 <= _count_bytes(expression) <= 4 * KIB for expression in expressions),
        "each expression must be 1 byte to 4 KB",
    )
    text = " ".join(expressions)
    for prefix, field in ((":", "ExpressionAttributeValues"), ("#", "ExpressionAttributeNames")):
        require(request.get(field) != {}, f"{field} must not be empty")
        used_placeholders = set(re.findall(prefix + r"\w+", text))
        defined_placeholders = set(request.get(field, ()))
        require(
            used_placeholders == defined_placeholders,
            f"{field} has unused or missing placeholders: {sorted(used_placeholders ^ defined_placeholders)}",
        )
    names = {word.upper() for word in re.findall(r"(?<![:#\w])[A-Za-z]\w*\b(?!\s*\()", text)}
    require(
        not (reserved_words := names & RESERVED_WORDS - _EXPRESSION_KEYWORDS),
        f"an expression uses reserved words: {sorted(reserved_words)}",
    )

    values = request.get("ExpressionAttributeValues", {})
    for low, high in re.findall(r"BETWEEN\s+(:\w+)\s+AND\s+(:\w+)", text, re.IGNORECASE):
        require(
            _get_sort_value(values[low]) <= _get_sort_value(values[high]),
            f"the lower bound {low} of BETWEEN exceeds the upper bound {high}",
        )
    for clause in re.split(r"\bAND\s+(?!:)", request.get("KeyConditionExpression", "")):
        for name in _MAX_KEY_BYTES.keys() & re.findall(r"(?<![:#])\b\w+", clause):
            for placeholder in re.findall(r":\w+", clause):
                _check_key(name, values[placeholder])
    if "ExclusiveStartKey" in request and (bounds := re.search(r"sk BETWEEN (:\w+) AND (:\w+)", text)):
        low, high = (_get_sort_value(values[bound]) for bound in bounds.groups())
        require(
            low <= _get_sort_value(request["ExclusiveStartKey"]["sk"]) <= high,
            "ExclusiveStartKey is outside the range of KeyConditionExpression",
        )


def _get_sort_value(value):
    [(type_code, content)] = value.items()
    return float(content) if type_code == "N" else content.encode() if type_code == "S" else content


# Other services

_INVALID_EXECUTION_NAME_CHARACTER = re.compile(r'[\s<>{}\[\]?*"#%\\^|~`$&,;:/\x00-\x1f\x7f-\x9f\ufffe\uffff\U0010ffff]')


def _check_step_functions_call(operation, params):
    if operation != "StartExecution":
        return
    require(
        not _INVALID_EXECUTION_NAME_CHARACTER.search(params.get("name", "")),
        f"the execution name {params.get('name')!r} contains an invalid character",
    )
    require(_count_bytes(params.get("input", "")) <= 256 * KIB, "the execution input exceeds 256 KiB")
    execution_input = _parse_json_object(params.get("input", "{}"), "the execution input")
    # These executions would start, and then fail in the state machine's Wait or SendMessage state.
    if "until" in execution_input:
        until = execution_input["until"]
        require(
            re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", until),
            f"`until` must be an RFC 3339 timestamp that ends in Z, not {until!r}",
        )
        require(
            datetime.fromisoformat(until).timestamp() - time.time() < 365 * 86400,
            f"`until` ({until}) must be less than a year in the future",
        )
        _validate_and_measure_message(
            {"MessageBody": execution_input.get("job") or execution_input["message"], "MessageGroupId": "waits"}
        )


def _parse_json_object(text, description):
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    require(isinstance(value, dict), f"{description} must be a JSON object")
    return value


def _check_secrets_manager_call(operation, params):
    require(_count_bytes(params.get("SecretString", "")) <= 64 * KIB, "SecretString exceeds 64 KB")
    if operation == "CreateSecret":
        name = params["Name"]
        require(re.fullmatch(r"[A-Za-z0-9/_+=.@-]+", name), f"the secret name {name!r} contains an invalid character")
        require(
            not re.search(r"-.{6}$", name),
            f"the secret name {name!r} ends in a hyphen and six characters, so it is ambiguous with an ARN",
        )


def _check_sns_call(operation, params):
    if operation == "Publish":
        require(1 <= _count_bytes(params["Message"]) <= 256 * KIB, "Message must be 1 byte to 256 KiB")
        subject = params.get("Subject", "-")
        require(
            0 < len(subject) < 100 and subject.isprintable(), "Subject must be a single line of under 100 characters"
        )


def _check_ses_call(operation, params):
    if operation == "SendEmail":
        recipients = [address for field_addresses in params["Destination"].values() for address in field_addresses]
        require(1 <= len(recipients) <= 50, f"Destination must have 1 to 50 recipients, not {len(recipients)}")
        addresses = [params["FromEmailAddress"], *recipients]
        require(
            all(re.fullmatch("[ -~]+@[ -~]+", address) for address in addresses),
            f"email addresses must be 7-bit ASCII: {addresses}",
        )
        simple_content = params["Content"].get("Simple", {"Subject": {"Data": ""}, "Body": {}})
        require(simple_content["Subject"]["Data"].isprintable(), "Subject must be a single line")
        for part in (simple_content["Subject"], *simple_content["Body"].values()):
            require(part["Data"].isascii() or "Charset" in part, "non-ASCII Data requires Charset")


def _check_event_bridge_call(operation, params):
    if operation == "PutEvents":
        entries = params["Entries"]
        require(
            all(entry.get(field) for entry in entries for field in ("Source", "DetailType", "Detail")),
            "each entry requires Source, DetailType and Detail",
        )
        for entry in entries:
            _parse_json_object(entry["Detail"], "Detail")
            require(not entry["Source"].startswith("aws."), "the Source prefix 'aws.' is reserved for AWS")
        require(
            sum(_count_bytes(entry["Detail"]) for entry in entries) < MIB,
            "the total size of Entries must be under 1 MB",
        )


def _check_lambda_call(operation, params):
    if operation == "Invoke":
        require(_count_bytes(params.get("Payload", "")) <= 6 * MIB, "Payload exceeds 6 MB")


_CHECKS_BY_SERVICE = {
    "sqs": _check_sqs_call,
    "dynamodb": _check_dynamodb_call,
    "stepfunctions": _check_step_functions_call,
    "secretsmanager": _check_secrets_manager_call,
    "sns": _check_sns_call,
    "sesv2": _check_ses_call,
    "events": _check_event_bridge_call,
    "lambda": _check_lambda_call,
}
