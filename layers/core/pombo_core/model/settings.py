"""The keys of `pombo.toml`, with their defaults and bounds."""

from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from pombo.catalogue.email import EMAIL_CATALOGUE
from pombo.catalogue.entries import Catalogue
from pombo.resources import EndpointType, Signing
from pombo.signatures import MAX_SECRET_BYTES
from pombo_core.model import format_names
from pombo_core.model.aws_targets import AWS_ENDPOINT_TYPES
from pombo_core.model.formats import BodyFormat, Format

EMAIL_ADDRESS = r"[!#-'*+\-./-9=?A-Z^-~]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*"

_STATUS_PATTERN = r"^([13-9]([0-9][0-9]|xx)|any)\Z"
"""An entry of `retry_on` or `disable_on`: a status, a class such as `5xx`, or `any`. 2xx is never matched."""
DEFAULT_MEMORY_MB = 512
"""The maximum memory size of a Lambda function in some new AWS accounts."""
REDUCED_MEMORY_MB = {"dispatcher": 320, "publish": 256}
"""These functions mostly wait on I/O, which Lambda bills by memory size. Their largest inputs use under half."""

PATTERN_DESCRIPTIONS: dict[str, str] = {}
"""The description of each regex pattern, for error messages."""


def _register_pattern(pattern: str, description: str) -> Meta:
    PATTERN_DESCRIPTIONS[pattern] = description
    return Meta(pattern=pattern)


NonEmptyText = Annotated[str, Meta(min_length=1)]
HostName = Annotated[
    str, _register_pattern(r"^[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+\Z", "a host name, such as hooks.example.com")
]
Origin = Annotated[
    str,
    _register_pattern(r"^https?://(\*\.)?[A-Za-z0-9.-]+(:[0-9]+)?/?\Z", "an origin, such as https://app.example.com"),
]
Brand = Annotated[
    str, _register_pattern(r"^(?=.{1,40}\Z)[A-Za-z0-9]+(-[A-Za-z0-9]+)*\Z", "up to 40 letters, digits and hyphens")
]
MailSender = Annotated[
    str,
    _register_pattern(
        rf"^({EMAIL_ADDRESS}|[^<>\x00-\x1f]*<{EMAIL_ADDRESS}>)\Z", "a@example.com, or Name <a@example.com>"
    ),
]
RetryDelay = Annotated[float, Meta(gt=0, le=30 * 86400)]
StatusPattern = Annotated[
    str, _register_pattern(_STATUS_PATTERN, 'a status that is not 2xx: "404", a class such as "5xx", or "any"')
]
Environment = Annotated[
    str,
    _register_pattern(r"^(?=.{1,30}\Z)[a-z][a-z0-9]*(-[a-z0-9]+)*\Z", "a word of up to 30 letters, digits and hyphens"),
]
MemorySize = Annotated[int, Meta(ge=256, le=10240)]
TagKey = Annotated[
    str,
    _register_pattern(
        r"^(?!(?i:aws:))[\w .:/=+@-]{1,128}\Z", "up to 128 letters, digits and _ .:/=+@-, not beginning aws:"
    ),
]
TagValue = Annotated[str, _register_pattern(r"^[\w .:/=+@-]{0,256}\Z", "up to 256 letters, digits and _ .:/=+@-")]

_TABLE_ARN = r"^arn:[a-z-]+:dynamodb:[a-z0-9-]+:[0-9]{12}:table/[A-Za-z0-9_.-]+"
TableArn = Annotated[str, _register_pattern(rf"{_TABLE_ARN}\Z", "the ARN of a table, as `pombo adopt` prints it")]
StreamArn = Annotated[
    str, _register_pattern(rf"{_TABLE_ARN}/stream/\S+\Z", "the ARN of a table's stream, as `pombo adopt` prints it")
]
SecretArn = Annotated[
    str,
    _register_pattern(
        r"^arn:[a-z-]+:secretsmanager:[a-z0-9-]+:[0-9]{12}:secret:\S+-[A-Za-z0-9]{6}\Z",
        "the whole ARN of a secret, with its last six characters",
    ),
]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Domain(Section, frozen=True):
    name: HostName
    certificate_arn: Annotated[str, _register_pattern(r"^arn:[a-z-]+:acm:", "the ARN of an ACM certificate")]
    truststore_uri: Annotated[str, _register_pattern(r"^s3://[^/]+/.+", "s3://bucket/key")] | None = None
    """The S3 URI of a PEM bundle of client CA certificates. Setting it enables mutual TLS."""


class Issuer(Section, frozen=True):
    """The operator's own identity provider. A token's `sub` names the member."""

    issuer: NonEmptyText
    audience: NonEmptyText
    jwks_url: Annotated[str, _register_pattern(r"^https?://", "an https URL")]
    workspace_claim: NonEmptyText = "workspace"


class Console(Section, frozen=True):
    frame_origins: tuple[Origin, ...] = ()
    accent_color: Annotated[str, _register_pattern(r"^#[0-9A-Fa-f]{6}\Z", "a colour as #rrggbb")] | None = None


class SesSource(Section, frozen=True):
    workspace_tag: NonEmptyText = "workspace"
    domains: dict[HostName, NonEmptyText] = {}
    """Maps a domain to a workspace id. Inbound mail uses the recipient's domain; untagged outbound, the sender's."""


class Ingest(Section, frozen=True):
    queue: bool = False
    event_bus: NonEmptyText | None = None
    event_sources: tuple[NonEmptyText, ...] = ()
    """The `source` values to take from `event_bus`."""
    ses: SesSource | None = None

    @property
    def enabled(self) -> bool:
        return self.queue or self.event_bus is not None or self.ses is not None


class ExistingResources(Section, frozen=True):
    """Tables and root secrets to use in place of new ones."""

    registry: StreamArn | None = None
    events: TableArn | None = None
    attempts: StreamArn | None = None
    admin_key: SecretArn | None = None
    token_key: SecretArn | None = None
    sealing_key: SecretArn | None = None


class Settings(Section, frozen=True, dict=True):
    profile: str = "standard"
    brand: Brand = format_names.DEFAULT_BRAND
    app: Annotated[str, _register_pattern(r"^[ -~]{1,100}\Z", "up to 100 printable ASCII characters")] = "pombo"
    environment: Environment = "production"
    events: NonEmptyText = "email"
    timeout_seconds: Annotated[float, Meta(gt=0, le=20)] = 5
    retry_schedule: Annotated[tuple[RetryDelay, ...], Meta(max_length=50)] = (60, 300, 1500, 7200)
    retry_on: tuple[StatusPattern, ...] = ("408", "425", "429", "5xx")
    disable_on: tuple[StatusPattern, ...] = ("410",)
    disable_after: Annotated[int, Meta(ge=1, le=10**9)] = 100
    disable_min_hours: Annotated[float, Meta(ge=0, le=24 * 365)] = 0
    warn_after_hours: Annotated[float, Meta(ge=0, le=24 * 365)] = 24
    max_endpoints: Annotated[int, Meta(ge=1, le=100)] = 10
    destinations: Annotated[tuple[EndpointType, ...], Meta(min_length=1)] = ("http", "pull")
    retention_days: Annotated[int, Meta(ge=1, le=3650)] = 30
    max_secret_bytes: Annotated[int, Meta(ge=MAX_SECRET_BYTES, le=256)] = MAX_SECRET_BYTES
    svix_api: bool = False
    allow_networks: tuple[str, ...] = ()
    extra_ca_file: NonEmptyText | None = None
    key_store: Literal["secrets-manager", "sealed"] = "secrets-manager"
    mail_from: MailSender | None = None
    alarm_email: (
        Annotated[str, _register_pattern(rf"^{EMAIL_ADDRESS}\Z", "one address, such as a@example.com")] | None
    ) = None
    operations_bus: str = "default"
    """The EventBridge bus for operational events; empty for none."""
    static_egress: bool = False
    max_concurrency: Annotated[int, Meta(ge=2, le=1000)] = 50
    """The maximum number of concurrent function instances per queue."""
    memory_mb: MemorySize | dict[str, MemorySize] = {}
    """One memory size for all functions, or a map of function names to sizes."""
    tags: Annotated[dict[TagKey, TagValue], Meta(max_length=40)] = {}
    wire_format: Format = field(default=Format(), name="format")
    domain: Domain | None = None
    jwt: Issuer | None = None
    console: Console = Console()
    ingest: Ingest = Ingest()
    existing: ExistingResources = ExistingResources()

    # Not keys of pombo.toml. These hold the contents of `events` and `extra_ca_file`, so functions read no other file.
    catalogue: Catalogue = EMAIL_CATALOGUE
    extra_ca: str | None = None

    def get_memory_mb(self, function_name: str) -> int:
        if isinstance(self.memory_mb, int):
            return self.memory_mb
        if function_name == "dispatcher" and self.delivers_to_aws:
            # The dispatcher then caches one boto3 client per customer role, which needs more memory.
            return self.memory_mb.get(function_name, DEFAULT_MEMORY_MB)
        return self.memory_mb.get(function_name, REDUCED_MEMORY_MB.get(function_name, DEFAULT_MEMORY_MB))

    @property
    def deployment_name(self) -> str:
        """The prefix of the names of the functions, the alarms and the endpoints' secrets."""
        return f"pombo-{self.environment}"

    @property
    def format_definition(self) -> format_names.FormatDefinition:
        return format_names.FormatDefinition(self.wire_format, self.brand)

    @cached_property
    def format_name(self) -> str:
        """The name of the current format, which newly published events store."""
        return format_names.get_format_name(self.format_definition)

    def get_body_format(self, format_name: str | None) -> BodyFormat:
        """Returns the body format of `format_name`, or of the current format if the event stores no name."""
        return format_names.parse_body_format(format_name or self.format_name)

    @cached_property
    def retryable_status_codes(self) -> frozenset[int]:
        return _expand_status_patterns(self.retry_on) - self.disabling_status_codes

    @cached_property
    def disabling_status_codes(self) -> frozenset[int]:
        """Excludes a status that `retry_on` lists explicitly, even if a class in `disable_on` contains it."""
        return _expand_status_patterns(self.disable_on) - _expand_status_patterns(filter(str.isdecimal, self.retry_on))

    @property
    def retention(self) -> timedelta:
        return timedelta(days=self.retention_days)

    @property
    def max_attempt_duration(self) -> timedelta:
        """An upper bound on the time from sending a request to storing its attempt record."""
        return timedelta(seconds=self.timeout_seconds + 10)

    @property
    def slow_threshold_seconds(self) -> float:
        """An endpoint that takes longer to respond is served from the slow delivery queue."""
        return self.timeout_seconds / 2

    @property
    def delivers_to_aws(self) -> bool:
        return any(endpoint_type in self.destinations for endpoint_type in AWS_ENDPOINT_TYPES)

    @property
    def uses_mutual_tls(self) -> bool:
        return self.domain is not None and self.domain.truststore_uri is not None

    @property
    def signing_methods(self) -> list[Signing]:
        return ["hmac"] if self.wire_format.signature else ["hmac", "ed25519"]


def _expand_status_patterns(patterns: Iterable[str]) -> frozenset[int]:
    return frozenset(code for pattern in patterns for code in _get_status_range(pattern) if code // 100 != 2)


def _get_status_range(pattern: str) -> range:
    if pattern == "any":
        return range(100, 1000)
    return range(int(pattern.replace("x", "0")), int(pattern.replace("x", "9")) + 1)
