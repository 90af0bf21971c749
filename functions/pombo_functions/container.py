"""The dependency container: a function's settings, clock, stores and services, each built on first use."""

import os
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path

import boto3
import msgspec
lazy import httpx

from pombo_core.aws import queue, schema
from pombo_core.destinations.http.resolver import Resolver
from pombo_core.model.ids import Clock, utc_now
from pombo_core.model.settings import Settings
from pombo_functions.aws_clients import AwsClientFactory
lazy from pombo_core.aws.audit_store import AuditStore
lazy from pombo_core.aws.database import Database
lazy from pombo_core.aws.dispatcher_function import DispatcherFunction
lazy from pombo_core.aws.idempotency import IdempotencyService, IdempotentRequest
lazy from pombo_core.aws.idempotency_store import IdempotencyStore
lazy from pombo_core.aws.jobs import JobQueue
lazy from pombo_core.aws.outbox_store import OutboxStore
lazy from pombo_core.aws.revision_store import RevisionStore
lazy from pombo_core.aws.root_secrets import RootSecret
lazy from pombo_core.catalogue.event_type_service import EventTypeService
lazy from pombo_core.catalogue.event_type_store import EventTypeStore
lazy from pombo_core.catalogue.live_catalogue import LiveCatalogue
lazy from pombo_core.delivery.backlog_store import BacklogStore, build_drain_writes
lazy from pombo_core.delivery.dispatch.completion import AttemptCompleter
lazy from pombo_core.delivery.dispatch.filtering import TaskFilter
lazy from pombo_core.delivery.dispatch.health_tracking import HealthTracker
lazy from pombo_core.delivery.dispatch.inbox_writing import InboxWriter
lazy from pombo_core.delivery.dispatch.loading import BatchLoader
lazy from pombo_core.delivery.dispatch.ordering import OrderingTracker
lazy from pombo_core.delivery.dispatch.pipeline import DispatchPipeline
lazy from pombo_core.delivery.dispatch.recording import AttemptRecorder
lazy from pombo_core.delivery.dispatch.rendering import BodyRenderer
lazy from pombo_core.delivery.dispatch.scheduling import TaskScheduler
lazy from pombo_core.delivery.dispatch.sending import Sender
lazy from pombo_core.delivery.dispatch.takeover import Takeover
lazy from pombo_core.delivery.dispatch.throttling import Throttler
lazy from pombo_core.delivery.inbox_monitor import InboxMonitor
lazy from pombo_core.delivery.inbox_store import InboxStore
lazy from pombo_core.delivery.manual_sends import ManualSendService
lazy from pombo_core.delivery.ordering_service import OrderingService
lazy from pombo_core.delivery.ordering_store import OrderingStore
lazy from pombo_core.delivery.previews import PreviewService
lazy from pombo_core.delivery.pull_service import PullService
lazy from pombo_core.delivery.queues import DeliveryQueues
lazy from pombo_core.delivery.rate_limit_store import RateLimitStore
lazy from pombo_core.delivery.timer_service import TimerService
lazy from pombo_core.delivery.timer_store import TimerStore
lazy from pombo_core.destinations.aws.eventbridge import EventBridgeDestination
lazy from pombo_core.destinations.aws.roles import RoleAssumer
lazy from pombo_core.destinations.aws.sqs import SqsDestination
lazy from pombo_core.destinations.http.destination import HttpDestination
lazy from pombo_core.destinations.http.transport import GuardedTransport, create_ssl_context
lazy from pombo_core.destinations.interface import Destination
lazy from pombo_core.endpoints.certificate_expiry_store import CertificateExpiryStore
lazy from pombo_core.endpoints.commits import EndpointCommitter
lazy from pombo_core.endpoints.destination_checks import DestinationChecker
lazy from pombo_core.endpoints.endpoint_service import EndpointEditor, EndpointFinder, SecretReader
lazy from pombo_core.endpoints.endpoint_store import EndpointStore
lazy from pombo_core.endpoints.health_index_store import HealthIndexStore
lazy from pombo_core.endpoints.keyring_migration import KeyringMigrator
lazy from pombo_core.endpoints.keyring_store import KeyringBackend, KeyringStore, SecretsManagerBackend
lazy from pombo_core.endpoints.root_key_rotation import RootKeyService
lazy from pombo_core.endpoints.sealed_keyring_store import SealedBackend
lazy from pombo_core.endpoints.secret_rotation import SecretRotator
lazy from pombo_core.events.cancellation_service import CancellationService
lazy from pombo_core.events.cancellation_store import CancellationStore
lazy from pombo_core.events.event_store import EventStore
lazy from pombo_core.events.format_store import FormatStore
lazy from pombo_core.health.certificate_checks import CertificateChecker
lazy from pombo_core.health.health_checks import HealthChecker
lazy from pombo_core.health.health_store import HealthStore
lazy from pombo_core.health.legacy import HealthBackfill
lazy from pombo_core.health.mail import Mailer
lazy from pombo_core.health.notifications import NotificationService
lazy from pombo_core.health.operational_events import OperationalEventPublisher
lazy from pombo_core.health.unhealthy_endpoints import UnhealthyEndpointService
lazy from pombo_core.history.attempt_store import AttemptStore
lazy from pombo_core.history.body_store import BodyStore
lazy from pombo_core.history.history_service import AuditLog, HistoryService
lazy from pombo_core.history.legacy import LegacyCounterStore
lazy from pombo_core.history.rollup_store import RollupStore
lazy from pombo_core.history.rollups import RollupService
lazy from pombo_core.history.statistics import StatisticsService
lazy from pombo_core.history.timelines import TimelineService
lazy from pombo_core.operations.dead_letter_erasure import DeadLetterEraser
lazy from pombo_core.operations.dead_letter_store import DeadLetterStore
lazy from pombo_core.operations.dead_letters import DeadLetterService
lazy from pombo_core.operations.erasure import ErasureService
lazy from pombo_core.operations.event_erasure import EventEraser
lazy from pombo_core.operations.failed_timer_store import FailedTimerStore
lazy from pombo_core.operations.importer import Importer
lazy from pombo_core.operations.redrive import RedriveService
lazy from pombo_core.publishing.publisher import Publisher
lazy from pombo_core.recovery.recovery_service import RecoveryService
lazy from pombo_core.recovery.recovery_store import RecoveryStore
lazy from pombo_core.recovery.retry_tracking import RetryTracker
lazy from pombo_core.recovery.steps import RecoveryRunner
lazy from pombo_core.workspaces.authentication import Authenticator
lazy from pombo_core.workspaces.backfill_store import BackfillStore
lazy from pombo_core.workspaces.key_service import KeyService
lazy from pombo_core.workspaces.key_store import KeyStore
lazy from pombo_core.workspaces.member_service import MemberService
lazy from pombo_core.workspaces.member_store import MemberStore
lazy from pombo_core.workspaces.request_limits import RequestLimiter
lazy from pombo_core.workspaces.token_service import TokenService
lazy from pombo_core.workspaces.token_store import TokenStore
lazy from pombo_core.workspaces.workspace_service import VisitRecorder, WorkspaceService
lazy from pombo_core.workspaces.workspace_store import RequestCountStore, WorkspaceStore


class Container:
    """Builds each store and service on first use, and caches it for the life of the Lambda execution environment.

    The imports are lazy, so a function's cold start loads only the modules that it uses.
    """

    def __init__(
        self,
        settings: Settings,
        environment: Mapping[str, str],
        session: boto3.Session,
        clock: Clock = utc_now,
        resolver: Resolver | None = None,
    ) -> None:
        self.settings = settings
        self.aws_clients = AwsClientFactory(session, settings.timeout_seconds)
        self.clock = clock
        self.resolver = resolver or Resolver()
        self._environment = environment

    @classmethod
    def from_environment(cls) -> Container:
        """Creates a container from the environment variables and the settings file in the function's bundle."""
        settings_path = Path(__file__).parent.parent / os.environ[schema.get_variable_name("settings", "file")]
        return cls(msgspec.json.decode(settings_path.read_bytes(), type=Settings), os.environ, boto3.Session())

    def get_resource(self, name: str, kind: str) -> str:
        """Returns the name, URL or ARN of an AWS resource, from the environment variable that the stack sets."""
        return self._environment[schema.get_variable_name(name, kind)]

    def get_resources(self, kind: str) -> dict[str, str]:
        """Maps the name of each table or queue of `kind` in this function's environment to its table name or URL."""
        variable_names = {name: schema.get_variable_name(name, kind) for name in (*schema.TABLES, *schema.QUEUES)}
        return {
            name: self._environment[variable_name]
            for name, variable_name in variable_names.items()
            if variable_name in self._environment
        }

    def get_root_secret(self, name: str) -> RootSecret:
        return RootSecret(self.aws_clients.get_client("secretsmanager"), self.get_resource(name, "secret"))

    # Stores and queues

    @cached_property
    def database(self) -> Database:
        return Database(self.aws_clients.get_client("dynamodb"), self.get_resources("table"))

    @cached_property
    def revision_store(self) -> RevisionStore:
        return RevisionStore(self.database, self.clock)

    @cached_property
    def event_type_store(self) -> EventTypeStore:
        return EventTypeStore(self.database, self.revision_store)

    @cached_property
    def live_catalogue(self) -> LiveCatalogue:
        return LiveCatalogue(self.settings.catalogue, self.event_type_store, self.revision_store)

    @cached_property
    def workspace_store(self) -> WorkspaceStore:
        return WorkspaceStore(self.database)

    @cached_property
    def member_store(self) -> MemberStore:
        return MemberStore(self.database)

    @cached_property
    def key_store(self) -> KeyStore:
        return KeyStore(self.database, self.revision_store)

    @cached_property
    def endpoint_store(self) -> EndpointStore:
        return EndpointStore(self.database)

    @cached_property
    def health_store(self) -> HealthStore:
        return HealthStore(self.database)

    @cached_property
    def health_index_store(self) -> HealthIndexStore:
        return HealthIndexStore(self.database)

    @cached_property
    def certificate_expiry_store(self) -> CertificateExpiryStore:
        return CertificateExpiryStore(self.database)

    @cached_property
    def audit_store(self) -> AuditStore:
        return AuditStore(self.database)

    @cached_property
    def idempotency_store(self) -> IdempotencyStore:
        return IdempotencyStore(self.database, self.clock)

    @cached_property
    def rate_limit_store(self) -> RateLimitStore:
        return RateLimitStore(self.database, self.clock)

    @cached_property
    def recovery_store(self) -> RecoveryStore:
        return RecoveryStore(self.database, self.settings.retention)

    @cached_property
    def format_store(self) -> FormatStore:
        return FormatStore(self.database, self.settings)

    @cached_property
    def event_store(self) -> EventStore:
        return EventStore(self.database, self.format_store, self.settings.retention, self.clock)

    @cached_property
    def body_store(self) -> BodyStore:
        return BodyStore(self.database, self.settings.retention)

    @cached_property
    def attempt_store(self) -> AttemptStore:
        return AttemptStore(self.database, self.settings.retention, self.clock)

    @cached_property
    def rollup_store(self) -> RollupStore:
        return RollupStore(self.database, self.settings.retention)

    @cached_property
    def delivery_queues(self) -> DeliveryQueues:
        return DeliveryQueues(self.aws_clients.get_lazy_client("sqs"), self.get_resources("queue"))

    @cached_property
    def timer_store(self) -> TimerStore:
        # Only emulator deployments set POMBO_MAX_DELAY_SECONDS, so that short delays exercise Step Functions.
        max_delay_seconds = int(self._environment.get("POMBO_MAX_DELAY_SECONDS", queue.MAX_DELAY_SECONDS))
        client = self.aws_clients.get_lazy_client("stepfunctions")
        state_machine_arn = self.get_resource("wait", "machine")
        return TimerStore(
            self.database, client, state_machine_arn, max_delay_seconds, self.settings.retention, self.clock
        )

    @cached_property
    def cancellation_store(self) -> CancellationStore:
        return CancellationStore(self.database, self.revision_store, self.clock)

    @cached_property
    def ordering_store(self) -> OrderingStore:
        return OrderingStore(self.database, self.settings.retention, self.clock)

    @cached_property
    def backlog_store(self) -> BacklogStore:
        return BacklogStore(self.database, self.settings.retention, self.clock)

    @cached_property
    def inbox_store(self) -> InboxStore:
        return InboxStore(self.database, self.settings.retention, self.clock)

    @cached_property
    def job_queue(self) -> JobQueue:
        return JobQueue(self.aws_clients.get_client("sqs"), self.get_resource("chores", "queue"))

    @cached_property
    def dead_letter_store(self) -> DeadLetterStore:
        return DeadLetterStore(
            self.aws_clients.get_client("sqs"), self.get_resources("queue"), self.get_resources("dlq"), self.clock
        )

    @cached_property
    def keyring_store(self) -> KeyringStore:
        return KeyringStore(
            lambda backend_name: self.sealed_backend if backend_name == "sealed" else self.secrets_manager_backend
        )

    @cached_property
    def secrets_manager_backend(self) -> KeyringBackend:
        prefix = self.get_resource("keyring", "prefix")
        kms_key = self._environment.get(schema.get_variable_name("encryption", "key"))
        return SecretsManagerBackend(self.aws_clients.get_client("secretsmanager"), prefix, kms_key, self.settings.tags)

    @cached_property
    def sealed_backend(self) -> SealedBackend:
        return SealedBackend(self.database, self.get_root_secret("sealing_key"))

    # Authentication and request limits

    @cached_property
    def authenticator(self) -> Authenticator:
        get_admin_key_secret = partial(self.get_root_secret, "admin_key")
        return Authenticator(
            self.settings,
            self.key_store,
            self.workspace_store,
            self.member_store,
            get_admin_key_secret,
            lambda: self.token_service,
            self.clock,
        )

    @cached_property
    def token_service(self) -> TokenService:
        return TokenService(self.settings.jwt, self.get_root_secret("token_key"), TokenStore(self.database), self.clock)

    @cached_property
    def key_service(self) -> KeyService:
        return KeyService(self.key_store, self.authenticator.clear_cache, self.clock)

    @cached_property
    def visit_recorder(self) -> VisitRecorder:
        return VisitRecorder(TokenStore(self.database), self.clock)

    @cached_property
    def request_limiter(self) -> RequestLimiter:
        return RequestLimiter(RequestCountStore(self.database), self.clock)

    @cached_property
    def idempotency_service(self) -> IdempotencyService:
        return IdempotencyService(self.idempotency_store)

    # Workspaces and event types

    @cached_property
    def workspace_service(self) -> WorkspaceService:
        return WorkspaceService(self.workspace_store, self.clock)

    @cached_property
    def member_service(self) -> MemberService:
        return MemberService(self.member_store, self.clock)

    @cached_property
    def event_type_service(self) -> EventTypeService:
        return EventTypeService(self.settings.catalogue, self.event_type_store, self.live_catalogue, self.clock)

    @cached_property
    def importer(self) -> Importer:
        return Importer(
            self.settings,
            self.event_type_service,
            self.workspace_store,
            self.endpoint_store,
            self.endpoint_editor,
            self.secret_rotator,
            self.endpoint_committer,
            self.idempotency_service.create_scope(None, IdempotentRequest(None, "import", b"")),
            self.clock,
        )

    @cached_property
    def audit_log(self) -> AuditLog:
        return AuditLog(self.audit_store)

    # Endpoints and their keyrings

    @cached_property
    def endpoint_finder(self) -> EndpointFinder:
        return EndpointFinder(self.endpoint_store)

    @cached_property
    def endpoint_editor(self) -> EndpointEditor:
        return EndpointEditor(
            self.settings,
            self.live_catalogue,
            self.endpoint_finder,
            self.endpoint_committer,
            self.request_limiter,
            self.destination_checker,
            build_drain_writes,
            self.clock,
        )

    @cached_property
    def endpoint_committer(self) -> EndpointCommitter:
        return EndpointCommitter(
            self.settings,
            self.database,
            self.endpoint_store,
            self.keyring_store,
            self.job_queue,
            self.clock,
        )

    @cached_property
    def destination_checker(self) -> DestinationChecker:
        principal_arn = self.get_resource("dispatcher", "role") if self.settings.delivers_to_aws else None
        return DestinationChecker(
            self.settings, self.resolver, self.request_limiter, self._dispatcher_function, principal_arn
        )

    @cached_property
    def secret_rotator(self) -> SecretRotator:
        return SecretRotator(
            self.settings, self.endpoint_finder, self.endpoint_committer, self.request_limiter, self.clock
        )

    @cached_property
    def secret_reader(self) -> SecretReader:
        return SecretReader(self.endpoint_finder, self.endpoint_committer, self.clock)

    @cached_property
    def keyring_migrator(self) -> KeyringMigrator:
        return KeyringMigrator(
            self.settings,
            self.workspace_store,
            self.endpoint_store,
            self.keyring_store,
            self.endpoint_committer,
            self.job_queue,
        )

    @cached_property
    def root_key_service(self) -> RootKeyService:
        return RootKeyService(self.get_root_secret("sealing_key"), self.sealed_backend, self.job_queue)

    # Publishing and sending

    @cached_property
    def publisher(self) -> Publisher:
        return Publisher(
            self.settings,
            self.live_catalogue,
            self.workspace_store,
            self.endpoint_store,
            self.idempotency_store,
            self.event_store,
            self.ordering_store,
            self.delivery_queues,
            self.clock,
        )

    @cached_property
    def manual_send_service(self) -> ManualSendService:
        return ManualSendService(
            self.settings,
            self.live_catalogue,
            self.endpoint_finder,
            self.endpoint_committer,
            self.request_limiter,
            self.history_service,
            self.event_store,
            self.attempt_store,
            self.audit_store,
            self._dispatcher_function,
            self.delivery_queues,
            self.clock,
        )

    @cached_property
    def preview_service(self) -> PreviewService:
        return PreviewService(self.settings, self.manual_send_service, self.clock)

    @cached_property
    def pull_service(self) -> PullService:
        return PullService(
            self.settings,
            self.inbox_store,
            self.endpoint_finder,
            self.endpoint_committer,
            self.format_store,
            self.body_store,
            self.batch_loader,
            self.task_filter,
            self.attempt_completer,
            self.delivery_queues,
            self.clock,
        )

    @cached_property
    def _dispatcher_function(self) -> DispatcherFunction:
        return DispatcherFunction(
            self.aws_clients.get_lazy_client("lambda"), self.get_resource("dispatcher", "function")
        )

    # Dispatching

    def create_sender(self, transport: httpx.AsyncBaseTransport | None = None) -> Sender:
        """Creates a sender for the enabled destination types. The caller owns its event loop and connections."""
        settings = self.settings
        transport = transport or GuardedTransport(
            settings.allow_networks, create_ssl_context(settings.extra_ca), self.resolver
        )
        destinations: dict[str, Destination] = {
            "http": HttpDestination(transport, settings.timeout_seconds, settings.extra_ca)
        }
        if settings.delivers_to_aws:
            role_assumer = self.create_role_assumer()
            create_client = self.aws_clients.create_customer_client
            for name, destination_class in (("sqs", SqsDestination), ("eventbridge", EventBridgeDestination)):
                destinations[name] = destination_class(
                    role_assumer, create_client, settings.timeout_seconds, self.clock
                )
        enabled_destinations: dict[str, Destination] = {
            name: destination for name, destination in destinations.items() if name in settings.destinations
        }
        return Sender(settings, enabled_destinations, self.clock)

    def create_role_assumer(self) -> RoleAssumer:
        return RoleAssumer(self.aws_clients.get_lazy_client("sts"))

    @cached_property
    def dispatch_pipeline(self) -> DispatchPipeline:
        settings = self.settings
        clock = self.clock
        return DispatchPipeline(
            self.batch_loader,
            Takeover(settings, self.attempt_store, clock),
            self.task_filter,
            self.ordering_tracker,
            BodyRenderer(settings, self.body_store, clock),
            InboxWriter(settings, self.inbox_store, clock),
            Throttler(
                settings, self.endpoint_store, self.keyring_store, self.format_store, self.rate_limit_store, clock
            ),
            self.attempt_completer,
            self.health_tracker,
            TaskScheduler(settings, self.delivery_queues, self.timer_store, self.backlog_store, clock),
        )

    @cached_property
    def batch_loader(self) -> BatchLoader:
        return BatchLoader(self.revision_store, self.cancellation_store, self.clock)

    @cached_property
    def task_filter(self) -> TaskFilter:
        return TaskFilter(
            self.settings,
            self.live_catalogue,
            self.cancellation_store,
            self.batch_loader,
            self.clock,
        )

    @cached_property
    def attempt_completer(self) -> AttemptCompleter:
        attempt_recorder = AttemptRecorder(self.settings, self.attempt_store)
        return AttemptCompleter(attempt_recorder, self.health_tracker, self.ordering_tracker)

    @cached_property
    def health_tracker(self) -> HealthTracker:
        return HealthTracker(self.settings, self.health_store, self.attempt_store, self.clock)

    @cached_property
    def ordering_tracker(self) -> OrderingTracker:
        return OrderingTracker(self.ordering_store, self.delivery_queues)

    # Timers and deferred work

    @cached_property
    def timer_service(self) -> TimerService:
        return TimerService(
            self.endpoint_store,
            self.timer_store,
            self.backlog_store,
            self.rate_limit_store,
            self.delivery_queues,
            self.job_queue,
            self.clock,
        )

    @cached_property
    def ordering_service(self) -> OrderingService:
        return OrderingService(
            self.database,
            self.ordering_store,
            self.endpoint_store,
            self.event_store,
            self.attempt_store,
            self.cancellation_store,
            self.delivery_queues,
            self.job_queue,
            self.clock,
        )

    @cached_property
    def inbox_monitor(self) -> InboxMonitor:
        return InboxMonitor(
            self.inbox_store,
            self.delivery_queues,
            self.job_queue,
            self.settings.retention,
            self.clock,
        )

    @cached_property
    def recovery_service(self) -> RecoveryService:
        return RecoveryService(self.settings, self.database, self.recovery_store, self.request_limiter, self.clock)

    @cached_property
    def recovery_runner(self) -> RecoveryRunner:
        return RecoveryRunner(
            self.settings,
            self.live_catalogue,
            self.recovery_store,
            self.endpoint_store,
            self.event_store,
            self.attempt_store,
            self.cancellation_store,
            self.ordering_store,
            self.delivery_queues,
            self.job_queue,
            self.clock,
        )

    @cached_property
    def retry_tracker(self) -> RetryTracker:
        return RetryTracker(self.recovery_store, self.attempt_store, self.settings.retention, self.clock)

    # History and statistics

    @cached_property
    def history_service(self) -> HistoryService:
        return HistoryService(
            self.settings,
            self.live_catalogue,
            self.event_store,
            self.attempt_store,
            self.body_store,
            self.cancellation_store,
            self.audit_store,
        )

    @cached_property
    def timeline_service(self) -> TimelineService:
        return TimelineService(self.event_store, self.attempt_store)

    @cached_property
    def statistics_service(self) -> StatisticsService:
        return StatisticsService(
            self.attempt_store,
            self.rollup_store,
            LegacyCounterStore(self.database),
            self.job_queue,
            self.settings.retention,
            self.clock,
        )

    @cached_property
    def rollup_service(self) -> RollupService:
        return RollupService(self.attempt_store, self.rollup_store, self.job_queue, self.clock)

    # Endpoint health

    @cached_property
    def unhealthy_endpoint_service(self) -> UnhealthyEndpointService:
        return UnhealthyEndpointService(self.health_index_store, self.endpoint_store)

    @cached_property
    def health_backfill(self) -> HealthBackfill:
        return HealthBackfill(
            BackfillStore(self.database), self.workspace_store, self.endpoint_store, self.database, self.clock
        )

    @cached_property
    def health_checker(self) -> HealthChecker:
        return HealthChecker(
            self.settings,
            self.endpoint_store,
            self.health_store,
            self.health_index_store,
            self.attempt_store,
            self.clock,
        )

    @cached_property
    def certificate_checker(self) -> CertificateChecker:
        return CertificateChecker(self.certificate_expiry_store, self.endpoint_store, self.clock)

    @cached_property
    def notification_service(self) -> NotificationService:
        mailer = Mailer(
            self.aws_clients.get_client("sesv2"),
            self.settings.mail_from,
            self.aws_clients.get_client("sns"),
            self.get_resource("alarm", "topic"),
        )
        return NotificationService(
            self.settings,
            self.health_store,
            self.workspace_store,
            self.endpoint_store,
            self.member_store,
            mailer,
        )

    @cached_property
    def operational_event_publisher(self) -> OperationalEventPublisher:
        return OperationalEventPublisher(self.settings, self.aws_clients.get_client("events"))

    # Cancellation and erasure

    @cached_property
    def cancellation_service(self) -> CancellationService:
        return CancellationService(
            self.cancellation_store,
            self.live_catalogue,
            self.workspace_store,
            self.event_store,
            self.settings.retention,
            self.clock,
        )

    @cached_property
    def event_eraser(self) -> EventEraser:
        return EventEraser(
            self.event_store,
            self.endpoint_store,
            self.attempt_store,
            self.body_store,
            self.cancellation_store,
            self.job_queue,
            self.clock,
        )

    @cached_property
    def erasure_service(self) -> ErasureService:
        return ErasureService(
            self.database,
            self.workspace_store,
            self.keyring_store,
            self.key_store,
            self.endpoint_committer,
            self.job_queue,
            self.clock,
        )

    @cached_property
    def dead_letter_eraser(self) -> DeadLetterEraser:
        return DeadLetterEraser(self.dead_letter_store, self.workspace_store, self.job_queue, self.settings.ingest)

    # Dead letters

    @cached_property
    def outbox_store(self) -> OutboxStore:
        return OutboxStore(self.database, self.job_queue)

    @cached_property
    def dead_letter_service(self) -> DeadLetterService:
        return DeadLetterService(self.dead_letter_store, self.clock)

    @cached_property
    def redrive_service(self) -> RedriveService:
        failed_timer_store = FailedTimerStore(
            self.aws_clients.get_client("stepfunctions"), self.get_resource("wait", "machine"), self.clock
        )
        return RedriveService(
            self.dead_letter_store,
            self.outbox_store,
            failed_timer_store,
            self.job_queue,
            self.settings.retention,
            self.clock,
        )
