"""A deterministic test deployment with snapshots, for running one scenario thousands of times.

The clock advances only by one millisecond per call and by sleeps, randomness is seeded, parallel calls run
sequentially, and receivers respond without a socket.
"""

import asyncio
import json
import logging
import random
import secrets
import selectors
import time
from collections import defaultdict
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from types import SimpleNamespace
from typing import NamedTuple

import httpx
import pytest
import time_machine
from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.api_gateway import BaseRouter
from botocore.config import Config
from moto import mock_aws

from pombo_core.aws import schema
from pombo_core.destinations.http.resolver import Resolver
from pombo_core.telemetry import logger
from pombo_functions.api.main import Api
from pombo_functions.container import Container
from pombo_functions.dispatcher.main import Dispatcher
from pombo_functions.ingest import main as ingest
from pombo_functions.publish import main as publish
from pombo_functions.tally import main as tally
from pombo_functions.worker import main as worker
from tests.reliability.direct_calls import bypass_http
from tests.support import strict_aws
from tests.support.deployment import MockDeployment, to_lambda_record
from tests.support.mocked_aws import get_moto_backend
from tests.support.moto_transport import MotoSession

START_TIME = datetime(2027, 3, 1, 12, 20, tzinfo=UTC)
STREAMS = {table: stream for table, stream in schema.TABLES.items() if stream}


class SimulatedRequest(NamedTuple):
    receiver: str
    headers: dict
    body: bytes
    received_at: float
    was_recorded: bool
    """True if the attempt was already in the attempt log when it was sent."""

    @property
    def attempt_id(self):
        return self.headers["x-pombo-delivery-id"]

    @property
    def event_id(self):
        return self.headers["x-pombo-event-id"]


@dataclass
class ExternalState:
    """The simulation's state outside moto."""

    statuses: dict = field(default_factory=dict)
    """By receiver, the statuses for an event's first, second, ... attempt. The last is repeated."""
    latencies: dict = field(default_factory=dict)
    """The response latency in seconds, by receiver."""
    requests: list = field(default_factory=list)
    streams: dict = field(default_factory=lambda: defaultdict(list))
    completed_executions: set = field(default_factory=set)
    captured_output: list = field(default_factory=list)
    """The log output, and every AWS call except those to Secrets Manager."""


class Simulation(MockDeployment):
    def __init__(self, session, time_traveller, **config):
        self.external = ExternalState()
        self.paused_functions = set()
        self._dispatchers = []
        super().__init__(session, time_traveller, **config)
        self._operational_event_queue = self._subscribe_to_bus()
        self.sqs = _create_sqs_client()

    # Functions

    def restart(self):
        if not self.functions:
            self._configure_session()
        self.close()
        self.functions = {name: partial(self.invoke, name) for name in schema.TIMEOUT_SECONDS}
        self.warm_processes = {}

    def invoke(self, name, event, context):
        """Invokes the function as Lambda does: on an idle warm process, or else on a new one."""
        process = self.warm_processes.pop(name, None) or self._start_process(name)
        response = process(event, context)
        self.warm_processes[name] = process
        return response

    def _start_process(self, name):
        container = Container(self.settings, self.environment, self._clients, resolver=self._resolver)
        if name == "dispatcher":
            self._dispatchers.append(Dispatcher(container, httpx.MockTransport(self._handle_request)))
            return self._dispatchers[-1]
        handler_modules = {"worker": worker, "tally": tally, "ingest": ingest, "publish": publish}
        return Api(container) if name == "api" else handler_modules[name].create_handler(container)

    def recreate_clients(self):
        self._clients.client.cache_clear()
        self.restart()

    def close(self):
        while self._dispatchers:
            self._dispatchers.pop().sender.close()

    def _configure_session(self):
        self.function_session.events.register("before-parameter-build", self._record_call)
        self._resolver = Resolver(self._resolve_host)

        # Creating a client takes longer than most scenarios, so processes share clients, and each hook is added once.
        @cache
        def get_shared_client(service, config):
            new_client = bypass_http(self.function_session.client(service, config=config))
            register = new_client.meta.events.register
            new_client.meta.events.register = lambda event, hook: register(event, hook, f"{event} {hook.__qualname__}")
            return new_client

        def get_client(service, config, **credentials):
            if credentials:
                return self.function_session.client(service, config=config, **credentials)
            return get_shared_client(service, config)

        get_client.cache_clear = get_shared_client.cache_clear
        self._clients = SimpleNamespace(client=get_client)

    def _record_call(self, params, model, **_):
        self.advance_clock(0.001)
        if model.service_model.service_name != "secretsmanager":
            self.external.captured_output.append(repr(params))

    # Receivers

    def create_endpoint(self, name, *statuses, **fields):
        """Creates an endpoint whose receiver responds with `statuses`, or with 200 if there are none."""
        self.external.statuses[name] = statuses or (200,)
        return super().create_endpoint(f"https://{name}.example/hook", **fields)

    async def _handle_request(self, http_request):
        name = http_request.url.host.removesuffix(".example")
        attempt_id = http_request.headers["x-pombo-delivery-id"]
        was_recorded = any(attempt_id == row.range_key.value for row in self._get_table("attempts").all_items())
        request = SimulatedRequest(name, dict(http_request.headers), http_request.content, time.time(), was_recorded)
        self.external.requests.append(request)
        attempt_ids = list(
            dict.fromkeys(
                previous_request.attempt_id
                for previous_request in self.list_requests(name)
                if previous_request.event_id == request.event_id
            )
        )
        statuses = self.external.statuses.get(name, (200,))
        await asyncio.sleep(self.external.latencies.get(name, 0.001))
        status = statuses[min(attempt_ids.index(attempt_id), len(statuses) - 1)]
        if status == 301:
            return httpx.Response(status, headers={"Location": "/moved"}, stream=httpx.ByteStream(b"Moved. " * 400))
        return httpx.Response(status, stream=httpx.ByteStream(b""))

    def list_requests(self, receiver):
        return [request for request in self.external.requests if request.receiver == receiver]

    # AWS behaviour

    def run_until_idle(self):
        """Advances the clock until no work is pending."""
        for _ in range(200):
            self.run_pending()
            if (due_time := self.get_next_due_time()) is None:
                return
            self.advance_clock(max(due_time - time.time(), 0) + 0.002)
        pytest.fail("The simulation did not become idle.")

    def get_next_due_time(self):
        messages = [message for name in schema.QUEUES for message in self.get_queue(name)._messages]
        times = [max(message.visible_at, message.delayed_until) / 1000 for message in messages]
        return min(times + [until for until, _ in self._list_pending_timers().values()], default=None)

    def run_streams(self):
        has_run = False
        for table, stream_spec in STREAMS.items():
            batches = self.get_stream_batches(table)
            if batches and stream_spec.function not in self.paused_functions:
                has_run = True
                response = self.functions[stream_spec.function]({"Records": batches[0]}, None)
                if not (response or {}).get("batchItemFailures"):
                    del batches[0]
        return has_run

    def get_stream_batches(self, table):
        """Returns the stream batches that the table's function has not completed."""
        stream_spec = STREAMS[table]
        shard = self._get_table(table).stream_shard
        records = [
            to_lambda_record(record)
            for record in (stream_item.to_json() for stream_item in shard.items)
            if record["eventName"] == "INSERT"
            and record["dynamodb"]["Keys"][stream_spec.key]["S"].startswith(stream_spec.prefix)
        ]
        shard.items = []
        self.external.streams[table] += [records] if records else []
        return self.external.streams[table]

    def _list_pending_timers(self):
        inputs = {
            execution.name: json.loads(execution.execution_input) for execution in self._get_state_machine().executions
        }
        return {
            name: (datetime.fromisoformat(execution_input["until"]).timestamp(), execution_input)
            for name, execution_input in inputs.items()
            if name not in self.external.completed_executions
        }

    def _run_timers(self):
        """Emulates the timer state machine, whereas `MockDeployment` runs its deployed definition."""
        due_executions = {
            name: execution_input
            for name, (until, execution_input) in self._list_pending_timers().items()
            if until <= time.time()
        }
        for name, execution_input in due_executions.items():
            self.external.completed_executions.add(name)
            if "job" in execution_input:
                self.send_message(execution_input["job"], "chores", MessageGroupId="waits")
            else:
                self.send_message(execution_input["message"], "retry", MessageGroupId=execution_input["workspace"])
        return bool(due_executions)

    def _subscribe_to_bus(self):
        self.sqs.create_queue(QueueName="operations")
        queue = get_moto_backend("sqs").get_queue("operations")
        events = self.session.client("events")
        events.put_rule(Name="operations", EventPattern='{"source": ["pombo"]}')
        events.put_targets(Rule="operations", Targets=[{"Id": "queue", "Arn": queue.queue_arn}])
        return queue

    # Stored state

    def scan_rows(self, *tables):
        return [
            row.to_json()["Attributes"] for name in tables or schema.TABLES for row in self._get_table(name).all_items()
        ]

    def list_keyrings(self):
        prefix = self.get_resource("keyring", "prefix")
        secret_names = [name for name in get_moto_backend("secretsmanager").secrets if name.startswith(prefix)]
        return secret_names + [
            row["sk"]["S"] for row in self.scan_rows("registry") if row["sk"]["S"].startswith("keyring#")
        ]

    def list_message_bodies(self, queue, kind="queue"):
        return [message.body for message in self.get_queue(queue, kind)._messages]

    def list_operational_events(self):
        """Returns the types of the published operational events."""
        return [json.loads(message.body)["detail-type"] for message in self._operational_event_queue._messages]

    def _get_table(self, name):
        return get_moto_backend("dynamodb").tables[self.get_resource(name, "table")]

    def _get_state_machine(self):
        return get_moto_backend("stepfunctions").describe_state_machine(self.get_resource("wait", "machine"))

    def take_snapshot(self):
        """Returns a function that restores the current state, with cold processes."""
        for table in STREAMS:
            self.get_stream_batches(table)
        self.external.captured_output.clear()
        state_attributes = [
            (self, "external"),
            (get_moto_backend("secretsmanager"), "secrets"),
            (get_moto_backend("ses"), "sent_messages"),
            (self._get_state_machine(), "executions"),
            *((table, "items") for table in get_moto_backend("dynamodb").tables.values()),
            *((self._get_table(table).stream_shard, "items") for table in STREAMS),
            *((queue, "_messages") for queue in get_moto_backend("sqs").queues.values()),
            *((topic, "sent_notifications") for topic in get_moto_backend("sns").topics.values()),
        ]
        saved_values = deepcopy([getattr(*attribute) for attribute in state_attributes])
        now = datetime.now(UTC)
        random_state = random.getstate()

        def restore_snapshot():
            for attribute, value in zip(state_attributes, deepcopy(saved_values), strict=True):
                setattr(*attribute, value)
            for queue in get_moto_backend("sqs").queues.values():
                queue.pending_messages.clear()
            self._time_traveller.move_to(now)
            random.setstate(random_state)
            self.restart()

        return restore_snapshot


@cache
def _create_sqs_client():
    session = MotoSession()
    strict_aws.enforce_rules(session)
    return bypass_http(session.client("sqs", config=Config(parameter_validation=False)))


class _SerialExecutor(Executor):
    def __init__(self, *_, **__):
        pass

    def submit(self, function, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)
        return future


class _NonBlockingSelector(selectors.SelectSelector):
    def select(self, timeout=None):
        assert timeout is not None, "The event loop is blocked on an operation that can never complete."
        time.sleep(timeout and timeout + 1e-6)
        return []


class _FakeClockEventLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__(_NonBlockingSelector())

    def time(self):
        return time.time() - START_TIME.timestamp()

    def run_in_executor(self, executor, function, *arguments):
        with ThreadPoolExecutor(1) as thread_pool:
            future = thread_pool.submit(function, *arguments)
        return asyncio.wrap_future(future, loop=self)

    async def shutdown_asyncgens(self):
        """Cancels the pending tasks first, because a crashed process can leave requests in flight."""
        pending_tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in pending_tasks:
            task.cancel()
        await asyncio.gather(*pending_tasks, return_exceptions=True)
        await super().shutdown_asyncgens()


class _LazyResolver(APIGatewayHttpResolver):
    """Registers only the routes that match the request's path, because most processes serve a single request."""

    _compile_regex = staticmethod(cache(APIGatewayHttpResolver._compile_regex))

    def __init__(self):
        super().__init__()
        self._declarations = []

    def route(self, rule, *arguments, **options):
        return lambda handler: self._declarations.append((rule, arguments, options, handler)) or handler

    def resolve(self, event, context):
        self._static_routes = []
        self._dynamic_routes = []
        self._route_keys = []
        for rule, arguments, options, handler in self._declarations:
            if self._compile_regex(rule).match(event["rawPath"]):
                super().route(rule, *arguments, **options)(handler)
        # Powertools keeps the request in a class attribute. Simulated processes share it, and can run nested.
        outer_event = getattr(BaseRouter, "current_event", None)
        try:
            return super().resolve(event, context)
        finally:
            BaseRouter.current_event = outer_event


class _CapturingHandler(logging.Handler):
    def __init__(self, capture_line):
        super().__init__()
        self.emit = lambda record: capture_line(repr(vars(record)))


@contextmanager
def open_simulation(session, simulation_class=Simulation, **config):
    with ExitStack() as stack:
        stack.enter_context(mock_aws(config={"core": {"reset_boto3_session": False}}))
        time_traveller = stack.enter_context(time_machine.travel(START_TIME, tick=False))
        patch = stack.enter_context(pytest.MonkeyPatch.context())

        def sleep(seconds):
            time_traveller.shift(max(seconds, 0))

        stack.callback(random.setstate, random.getstate())
        random.seed(0)
        patch.setattr(secrets, "token_bytes", random.randbytes)
        patch.setattr("pombo_functions.router.APIGatewayHttpResolver", _LazyResolver)
        patch.setattr(time, "sleep", sleep)
        patch.setattr(asyncio, "new_event_loop", _FakeClockEventLoop)
        patch.setattr("pombo_core.aws.calls.ThreadPoolExecutor", _SerialExecutor)
        simulation = simulation_class(session, time_traveller, **config)
        stack.callback(simulation.close)
        patch.setattr(
            logger._logger,
            "handlers",
            [_CapturingHandler(lambda line: simulation.external.captured_output.append(line))],
        )
        patch.setattr(logger._logger, "propagate", False)
        yield simulation
