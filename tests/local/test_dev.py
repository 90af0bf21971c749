"""Tests `pombo dev` and `pombo demo` as subprocesses."""

import json
import os
import pty
import signal
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import psutil
import pytest

import pombo
from pombo_local.background import POMBO_EXECUTABLE, run_dev_process
from pombo_local.emulator import EmulatorSession, create_listening_socket, get_socket_url
from pombo_local.receiver import FLAKY_PATH, run_receiver
from pombo_local.server import build_json_response, run_http_server
from tests.support.polling import wait_until


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def run_command(*arguments, **options):
    return subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, **options)


@pytest.fixture(scope="module")
def dev_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("dev")


@pytest.fixture(scope="module")
def process_and_server(dev_directory):
    """Starts `pombo dev` with settings in its environment that it must ignore, since they would break it."""
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        (dev_directory / "aws").write_text("not a config file")
        user_environment = {
            "AWS_PROFILE": "production",
            "AWS_CONFIG_FILE": str(dev_directory / "aws"),
            "AWS_SHARED_CREDENTIALS_FILE": str(dev_directory / "aws"),
            "AWS_ACCESS_KEY_ID": "users-own-key",
            "AWS_REGION": "sa-east-1",
            "AWS_ENDPOINT_URL_SQS": get_socket_url(non_listening_socket),
            "HTTP_PROXY": get_socket_url(non_listening_socket),
            "POMBO_URL": get_socket_url(non_listening_socket),
            "USE_SSL": "1",
        }
        inherited_environment = {name: value for name, value in os.environ.items() if name.lower() != "no_proxy"}
        config = "retry_schedule = [1, 1000]\n[ingest]\nqueue = true"
        with run_dev_process(dev_directory, config, inherited_environment | user_environment) as process_and_server:
            yield process_and_server


@pytest.fixture
def dev_server(process_and_server):
    return process_and_server[1]


@pytest.fixture
def client(dev_server, request):
    """Provides a client for a workspace that only this test uses."""
    workspace_id = request.node.name[:60]
    with pombo.Client(
        dev_server["url"], dev_server["admin_key"], workspace_id, transport=httpx.HTTPTransport()
    ) as client:
        client.workspaces.put(workspace_id, name="Test")
        yield client


def test_ready_file_is_private_and_its_credentials_work(dev_server, dev_directory):
    assert stat.S_IMODE((dev_directory / "ready.json").stat().st_mode) == 0o600
    for credential in (dev_server["api_key"], dev_server["console_url"].partition("#token=")[2]):
        with pombo.Client(dev_server["url"], credential, transport=httpx.HTTPTransport()) as client:
            identity = client.me()
        assert (identity.workspace.id, identity.can_write, identity.environment) == (
            dev_server["workspace"],
            True,
            "development",
        )
    assert "lost on exit" in (dev_directory / "dev.log").read_text()


def test_failure_is_retried_and_each_attempt_is_printed(client, dev_directory):
    with run_receiver() as receiver:
        endpoint = client.webhooks.create(receiver.url + FLAKY_PATH)
        event = client.events.publish("email.sent", {})
        for _ in range(2):
            request = receiver.wait_for_request(FLAKY_PATH)
            pombo.verify(request.body, dict(request.headers), endpoint.signing_secret)

        def read_logged_outcomes():
            lines = [line for line in (dev_directory / "dev.log").read_text().splitlines() if event.id in line]
            return [line.split()[1:3] for line in lines]

        wait_until(lambda: read_logged_outcomes() == [["failed", "503"], ["delivered", "200"]], timeout=60)
    wait_until(lambda: client.webhooks.stats().totals.attempts == 2, timeout=60)


def test_long_retry_delay_uses_state_machine(client, dev_server):
    with (
        create_listening_socket(0) as listener,
        run_http_server(listener, lambda _: build_json_response(500, {})),
        closing(EmulatorSession(dev_server["aws_endpoint_url"]).client("stepfunctions")) as step_functions,
        closing(EmulatorSession(dev_server["aws_endpoint_url"]).client("sqs")) as sqs,
    ):
        client.webhooks.create(get_socket_url(listener))
        client.events.publish("email.sent", {})
        [state_machine] = step_functions.list_state_machines()["stateMachines"]
        arn = state_machine["stateMachineArn"]
        [execution] = wait_until(lambda: step_functions.list_executions(stateMachineArn=arn)["executions"], timeout=60)
        running_execution = step_functions.describe_execution(executionArn=execution["executionArn"])
        assert running_execution["status"] == "RUNNING"

        expired_input = json.loads(running_execution["input"]) | {"until": "2020-01-01T00:00:00Z"}
        retry_queue_url = sqs.get_queue_url(QueueName="pombo-retry")["QueueUrl"]

        def count_delayed_messages():
            attributes = sqs.get_queue_attributes(QueueUrl=retry_queue_url, AttributeNames=["All"])["Attributes"]
            return int(attributes["ApproximateNumberOfMessagesDelayed"])

        # Firing the timer moves the retry from its table row to the queue, which applies the remaining delay.
        initial_count = count_delayed_messages()
        step_functions.start_execution(stateMachineArn=arn, input=json.dumps(expired_input))
        wait_until(lambda: count_delayed_messages() > initial_count, timeout=60)


def test_test_send_goes_through_a_dispatcher(client):
    with run_receiver() as receiver:
        assert client.webhooks.test(client.webhooks.create(receiver.url).id).delivery.response_code == 200


def test_endpoint_disabled_notification_is_listed_as_mail(client, dev_server):
    client.members.put(client.workspace, "ana", email="ana@example.com", scopes=["webhooks:read"])
    with create_listening_socket(0) as listener, run_http_server(listener, lambda _: build_json_response(410, {})):
        client.webhooks.create(get_socket_url(listener))
        client.events.publish("email.sent", {})
        [mail] = wait_until(lambda: httpx.get(f"{dev_server['url']}/_dev/mail", trust_env=False).json(), timeout=60)
    assert mail["to"] == ["ana@example.com"]
    assert mail["subject"]
    assert "410" in mail["text"]


def test_ingest_queue_message_is_published(client, dev_server):
    event = {"workspace": client.workspace, "type": "email.sent", "data": {}}
    with closing(EmulatorSession(dev_server["aws_endpoint_url"]).client("sqs")) as sqs:
        sqs.send_message(QueueUrl=dev_server["ingest_queue_url"], MessageBody=json.dumps(event))
    assert [event.type for event in wait_until(lambda: list(client.events.list()), timeout=60)] == ["email.sent"]


def test_dev_server_listens_only_on_loopback_and_forwards_no_credentials(process_and_server):
    parent = psutil.Process(process_and_server[0].pid)
    children = parent.children(recursive=True)
    addresses = {connection.laddr.ip for process in (parent, *children) for connection in process.net_connections()}
    assert addresses == {"127.0.0.1"}
    assert {child.environ()["AWS_ACCESS_KEY_ID"] for child in children} == {"test"}


def test_error_names_busy_port(dev_server):
    port = str(httpx.URL(dev_server["url"]).port)
    result = run_command(POMBO_EXECUTABLE, "dev", "--port", port)
    assert result.returncode != 0
    assert f"Cannot listen on port {port}: address already in use" in result.stderr


def test_error_names_invalid_setting_in_working_directory_config(tmp_path):
    (tmp_path / "pombo.toml").write_text("timeout = 3")
    result = run_command(POMBO_EXECUTABLE, "dev", "--port", "0", cwd=tmp_path)
    assert result.returncode != 0
    assert "pombo.toml: unknown key `timeout`" in result.stderr


@pytest.mark.parametrize("command", ["dev", "demo"])
def test_error_names_missing_extra(command):
    program = "import sys; sys.modules['ministack'] = None; from pombo_cli.main import main; main()"
    result = run_command(sys.executable, "-c", program, command)
    assert result.returncode != 0
    assert "Install Pombo again as pombo[local]" in result.stderr


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_second_dev_server_runs_concurrently_and_cleans_up_on_exit(dev_server, tmp_path, signal_number):
    temp_directory = tmp_path / "scratch"
    temp_directory.mkdir()
    with run_dev_process(tmp_path, env=os.environ | {"TMPDIR": str(temp_directory)}) as (process, second_server):
        assert second_server["admin_key"] != dev_server["admin_key"]
        children = psutil.Process(process.pid).children(recursive=True)
        assert len(children) >= 3
        process.send_signal(signal_number)
        process.wait(60)
    if signal_number == signal.SIGKILL:
        wait_until(lambda: not any(map(is_alive, children)), timeout=60)
    else:
        assert process.returncode == 0
        assert not (tmp_path / "ready.json").exists()
    assert not any(map(is_alive, children))
    assert not list(temp_directory.iterdir())
    assert (tmp_path / "dev.log").read_text().endswith("Ctrl-C stops it.\n")


def test_dev_server_stops_without_error_during_request(tmp_path):
    with (
        run_dev_process(tmp_path) as (process, dev_server),
        create_listening_socket(0) as unresponsive_socket,
        pombo.Client(
            dev_server["url"], dev_server["api_key"], max_retries=0, transport=httpx.HTTPTransport()
        ) as client,
        ThreadPoolExecutor(1) as executor,
    ):
        test_future = executor.submit(
            client.webhooks.test, client.webhooks.create(get_socket_url(unresponsive_socket)).id
        )
        unresponsive_socket.settimeout(60)
        with unresponsive_socket.accept()[0]:
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        assert isinstance(test_future.exception(), pombo.PomboError)
    assert (tmp_path / "dev.log").read_text().endswith("Ctrl-C stops it.\n")


def test_dev_server_exits_with_error_if_emulator_dies(tmp_path):
    with run_dev_process(tmp_path) as (process, dev_server):
        processes = httpx.get(f"{dev_server['url']}/_dev/processes", trust_env=False).json()
        os.kill(next(entry["pid"] for entry in processes if entry["name"] == "emulator"), signal.SIGKILL)
        assert process.wait(60) != 0
    assert "The AWS emulator exited" in (tmp_path / "dev.log").read_text()


def test_demo_verifies_its_results_and_exits_if_not_in_terminal():
    result = run_command(POMBO_EXECUTABLE, "demo")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("✓") == 10


def test_demo_keeps_running_in_terminal_with_deliveries_in_console():
    primary_fd, secondary_fd = pty.openpty()
    with (
        open(primary_fd, "wb"),
        open(secondary_fd, "rb") as stdin,
        subprocess.Popen([POMBO_EXECUTABLE, "demo"], stdin=stdin, stdout=subprocess.PIPE, text=True) as demo_process,
    ):
        try:
            console_url = next(line.strip() for line in demo_process.stdout if "#token=" in line)
            url, token = console_url.split("/console/#token=")
            with pombo.Client(url, token, transport=httpx.HTTPTransport()) as client:
                assert len(list(client.deliveries.list())) == 4
        finally:
            demo_process.send_signal(signal.SIGINT)
        assert demo_process.wait(60) == 0
