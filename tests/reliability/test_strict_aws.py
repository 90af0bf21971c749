"""The AWS rules that apply to every test on moto: a call at a limit passes, and one beyond it fails the test."""

import json

import boto3
import pytest
from botocore.config import Config

from tests.support import strict_aws
from tests.support.strict_aws import KIB, MIB, AwsRuleViolationError


class CallPassedError(Exception):
    pass


@pytest.fixture(scope="module")
def check_call():
    """Returns a function that gives "passed" for a valid call, or else the violation's message. No call is sent."""

    def stop_call(**_):
        raise CallPassedError

    session, clients = boto3.Session(), {}
    strict_aws.enforce_rules(session)
    session.events.register("before-call", stop_call)

    def check(service, operation, params):
        if service not in clients:
            clients[service] = session.client(service, config=Config(parameter_validation=False))
        try:
            getattr(clients[service], operation)(**params)
        except (CallPassedError, AwsRuleViolationError) as error:
            return "passed" if isinstance(error, CallPassedError) else str(error)

    return check


def build_send_message(body="{}", **fields):
    return "sqs", "send_message", {"QueueUrl": "q", "MessageBody": body, **fields}


def build_send_message_batch(*ids, body="{}"):
    return (
        "sqs",
        "send_message_batch",
        {"QueueUrl": "q", "Entries": [{"Id": entry_id, "MessageBody": body} for entry_id in ids]},
    )


def build_message_with_attribute(name, value):
    return build_send_message(MessageAttributes={name: {"DataType": "String", "StringValue": value}})


def build_key(sk="s", pk="p"):
    return {"pk": {"S": pk}, "sk": {"S": sk}}


def build_row(sk="s", size=1):
    return build_key(sk) | {"d": {"S": "x" * size}}


def build_put_item(item, **fields):
    return "dynamodb", "put_item", {"TableName": "table", "Item": item, **fields}


def build_conditional_put(expression, **values):
    value_fields = {"ExpressionAttributeValues": {f":{name}": {"N": n} for name, n in values.items()}} if values else {}
    return build_put_item(build_row(), ConditionExpression=expression, **value_fields)


def build_range_query(low, high, **fields):
    values = {":pk": {"S": "p"}, ":low": {"S": low}, ":high": {"S": high}}
    query = {"KeyConditionExpression": "pk = :pk AND sk BETWEEN :low AND :high", "ExpressionAttributeValues": values}
    return "dynamodb", "query", {"TableName": "table", **query, **fields}


def build_batch_get(sort_keys):
    return "dynamodb", "batch_get_item", {"RequestItems": {"table": {"Keys": [build_key(str(n)) for n in sort_keys]}}}


def build_batch_write(sort_keys):
    writes = [{"PutRequest": {"Item": build_row(str(n))}} for n in sort_keys]
    return "dynamodb", "batch_write_item", {"RequestItems": {"table": writes}}


def build_transaction(sort_keys, size=1, deleted_sort_key="other"):
    writes = [{"Put": {"TableName": "table", "Item": build_row(str(n), size)}} for n in sort_keys]
    writes.append({"Delete": {"TableName": "table", "Key": build_key(deleted_sort_key)}})
    return "dynamodb", "transact_write_items", {"TransactItems": writes}


def build_execution(name="n", **execution_input):
    return (
        "stepfunctions",
        "start_execution",
        {"stateMachineArn": "a", "name": name, "input": json.dumps(execution_input)},
    )


def build_timer_execution(until, message_body="{}"):
    return build_execution(until=until, message=message_body, workspace="w")


def build_create_secret(name="n", value="v"):
    return "secretsmanager", "create_secret", {"Name": name, "SecretString": value}


def build_sns_publish(subject):
    return "sns", "publish", {"TopicArn": "a", "Message": "m", "Subject": subject}


def build_send_email(to="a@b.example", **text_fields):
    content = {"Simple": {"Subject": {"Data": "s"}, "Body": {"Text": {"Data": "t"} | text_fields}}}
    addresses = {"FromEmailAddress": "c@d.example", "Destination": {"ToAddresses": [to]}}
    return "sesv2", "send_email", {**addresses, "Content": content}


def build_put_events(detail):
    return "events", "put_events", {"Entries": [{"Source": "s", "DetailType": "t", "Detail": detail}]}


def build_invocation(size):
    return "lambda", "invoke", {"FunctionName": "f", "Payload": "1" * size}


# Each key is a substring of the violation message, and each value is (valid call, invalid call).
CALLS_BY_RULE = {
    "DelaySeconds must be 0 to 900": (build_send_message(DelaySeconds=900), build_send_message(DelaySeconds=901)),
    "DelaySeconds must be 0": (build_send_message(DelaySeconds=0), build_send_message(DelaySeconds=-1)),
    "Invalid type for parameter DelaySeconds": (
        build_send_message(DelaySeconds=1),
        build_send_message(DelaySeconds=1.5),
    ),
    "Unknown parameter": (build_send_message(), build_send_message(Delay=1)),
    "contains an invalid XML character": (build_send_message("\ufffd\t😀"), build_send_message("\uffff")),
    "MessageAttributes contains an invalid XML character": (
        build_message_with_attribute("a", "\n"),
        build_message_with_attribute("a", "\x00"),
    ),
    "not valid Unicode": (build_send_message("é"), build_send_message("\ud800")),
    "MessageBody must not be empty": (build_send_message(" "), build_send_message("")),
    "message size exceeds 1 MiB": (build_send_message("é" * (MIB // 2)), build_send_message("é" * (MIB // 2) + "x")),
    "total message size exceeds 1 MiB": (
        build_send_message_batch(*"ab", body="x" * (MIB // 2)),
        build_send_message_batch(*"abc", body="x" * (MIB // 2)),
    ),
    "1 to 10 entries, not 11": (build_send_message_batch(*"0123456789"), build_send_message_batch(*"0123456789a")),
    "1 to 10 entries, not 0": (build_send_message_batch("a"), build_send_message_batch()),
    "duplicate Id": (build_send_message_batch(*"ab"), build_send_message_batch(*"aa")),
    "each Id must be": (build_send_message_batch("a-_"), build_send_message_batch("a.b")),
    "MessageGroupId must be": (
        build_send_message(MessageGroupId="g" * 128),
        build_send_message(MessageGroupId="two words"),
    ),
    "not a valid message attribute name": (
        build_message_with_attribute("a.b", "v"),
        build_message_with_attribute("AWS.b", "v"),
    ),
    "400 KB": (build_put_item(build_row(size=400 * KIB - 7)), build_put_item(build_row(size=400 * KIB - 6))),
    "sk must be 1 to 1024": (build_put_item(build_key("é" * 512)), build_put_item(build_key("é" * 512 + "x"))),
    "pk must be 1 to 2048": (build_put_item(build_key(pk="p" * 2048)), build_put_item(build_key(pk=""))),
    "sk must be 1 to": (build_range_query(" ", "b"), build_range_query("", "b")),
    "at most 38 significant digits": (
        build_put_item(build_key() | {"n": {"N": "9" * 38}}),
        build_put_item(build_key() | {"n": {"N": "9" * 39}}),
    ),
    "BETWEEN exceeds the upper bound": (build_range_query("a", "a"), build_range_query("b", "a")),
    "ExclusiveStartKey is outside the range": (
        build_range_query("a", "c", ExclusiveStartKey=build_key("b")),
        build_range_query("a", "c", ExclusiveStartKey=build_key("d")),
    ),
    "reserved words: ['STATUS']": (
        build_conditional_put("size(d) < :n", n="1"),
        build_conditional_put("status = :n", n="1"),
    ),
    "unused or missing placeholders: [':unused']": (
        build_conditional_put("d = :n", n="1"),
        build_conditional_put("d = :n", n="1", unused="2"),
    ),
    "unused or missing placeholders: [':n']": (
        build_conditional_put("attribute_exists(pk)"),
        build_conditional_put("d = :n"),
    ),
    "Keys exceeds the maximum of 100": (build_batch_get(range(100)), build_batch_get(range(101))),
    "exceeds the maximum of 25": (build_batch_write(range(25)), build_batch_write(range(26))),
    "Invalid length": (build_batch_write("a"), build_batch_write("")),
    "request contains a duplicate item key": (build_batch_get("ab"), build_batch_get("aa")),
    "contains a duplicate item key": (build_batch_write("ab"), build_batch_write("aa")),
    "duplicate item key": (build_transaction("a"), build_transaction("a", deleted_sort_key="a")),
    "TransactItems exceeds the maximum of 100": (build_transaction(range(99)), build_transaction(range(100))),
    "4 MB": (build_transaction(range(10), 400_000), build_transaction(range(11), 400_000)),
    "name exceeds the maximum of 80": (build_execution("n" * 80), build_execution("n" * 81)),
    "execution name 'dlv:0' contains an invalid character": (build_execution("dlv_0-a"), build_execution("dlv:0")),
    "input exceeds the maximum of 262144": (build_execution(pad="x" * 262_000), build_execution(pad="x" * 262_144)),
    "ends in Z": (build_timer_execution("2020-01-01T00:00:00Z"), build_timer_execution("2020-01-01T00:00:00+00:00")),
    "less than a year": (
        build_timer_execution("2020-01-01T00:00:00.5Z"),
        build_timer_execution("2999-01-01T00:00:00Z"),
    ),
    "invalid XML character": (
        build_timer_execution("2020-01-01T00:00:00Z"),
        build_timer_execution("2020-01-01T00:00:00Z", "\uffff"),
    ),
    "secret name 'a#b' contains an invalid character": (build_create_secret("a/b_+=.@-c"), build_create_secret("a#b")),
    "ambiguous with an ARN": (build_create_secret("a-12345"), build_create_secret("a-123456")),
    "64 KB": (build_create_secret(value="é" * 32 * KIB), build_create_secret(value="é" * 32 * KIB + "x")),
    "under 100 characters": (build_sns_publish("s" * 99), build_sns_publish("s" * 100)),
    "Subject must be a single line": (build_sns_publish("a b"), build_sns_publish("a\nb")),
    "7-bit ASCII": (build_send_email("a@xn--fa-hia.example"), build_send_email("a@faß.example")),
    "requires Charset": (build_send_email(Data="é", Charset="UTF-8"), build_send_email(Data="é")),
    "JSON object": (build_put_events("{}"), build_put_events("[]")),
    "6 MB": (build_invocation(6 * MIB), build_invocation(6 * MIB + 1)),
}


@pytest.mark.parametrize("rule", CALLS_BY_RULE)
def test_rule_accepts_a_call_at_the_limit_and_rejects_one_beyond_it(check_call, rule):
    valid_call, invalid_call = CALLS_BY_RULE[rule]
    assert check_call(*valid_call) == "passed"
    assert rule in check_call(*invalid_call)


def test_response_over_6_mb_as_lambda_measures_it_is_rejected():
    strict_aws.check_lambda_response({"body": "x" * 5 * MIB})
    with pytest.raises(AwsRuleViolationError):
        strict_aws.check_lambda_response({"body": '"' * 4 * MIB})


def test_functions_cannot_catch_a_rule_violation_or_read_stale_rows(deployment):
    container = deployment.containers["api"]
    table = deployment.get_resource("registry", "table")
    assert not issubclass(AwsRuleViolationError, Exception)
    with pytest.raises(AwsRuleViolationError):
        container.aws_clients.get_client("sqs").send_message(
            QueueUrl=deployment.get_resource("first", "queue"), MessageBody="x", DelaySeconds=901
        )
    with pytest.raises(pytest.fail.Exception, match="not a consistent read"):
        container.aws_clients.get_client("dynamodb").get_item(TableName=table, Key=build_key())


def test_cancelled_transaction_writes_no_stream_record_and_a_retried_one_changes_nothing(deployment, receiver):
    table = deployment.get_resource("registry", "table")
    job_write = {"Put": {"TableName": table, "Item": build_key(pk="chore#unreadable")}}
    increment = {"TableName": table, "Key": build_key(), "UpdateExpression": "ADD n :n"}
    increment["ExpressionAttributeValues"] = {":n": {"N": "1"}}
    with pytest.raises(deployment.dynamodb.exceptions.TransactionCanceledException):
        deployment.dynamodb.transact_write_items(
            TransactItems=[job_write, {"Update": increment | {"ConditionExpression": "attribute_exists(pk)"}}]
        )
    for _ in range(2):
        deployment.dynamodb.transact_write_items(TransactItems=[{"Update": increment}], ClientRequestToken="repeated")
    assert deployment.dynamodb.get_item(TableName=table, Key=build_key())["Item"]["n"] == {"N": "1"}

    receiver.set_responses(410)
    deployment.create_member("ana")
    deployment.create_endpoint(receiver)
    deployment.publish_event()
    deployment.run_pending()
    assert len(deployment.list_sent_mail()) == 1
