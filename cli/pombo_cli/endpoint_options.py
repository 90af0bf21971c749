"""The options for endpoint settings, and their conversion to client arguments."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
import typer

from pombo.json_depth import MAX_DEPTH, check_depth
from pombo.resources import EndpointType, Signing
from pombo_cli import arguments
from pombo_cli.arguments import Metadata
from pombo_cli.errors import build_usage_error
from pombo_cli.option_groups import add_option_group

Type = Annotated[
    EndpointType | None,
    typer.Option(
        "--type", case_sensitive=False, help="Default: inferred from --queue-url or --event-bus-arn, or http."
    ),
]
QueueUrl = Annotated[str | None, typer.Option(metavar="URL", help="An SQS queue in your AWS account.")]
EventBusArn = Annotated[str | None, typer.Option(metavar="ARN", help="An EventBridge bus in your AWS account.")]
RoleArn = Annotated[str | None, typer.Option(metavar="ARN", help="Your role that may send to the queue or the bus.")]
EventTypes = Annotated[
    list[str] | None,
    typer.Option("--event", "-e", metavar="TYPE", help="A type, a family such as 'email.*', or '*'. May be repeated."),
]
Description = Annotated[str | None, typer.Option(metavar="TEXT", help="What the endpoint is for.")]
BasicAuth = Annotated[
    str | None, typer.Option(metavar="USER:PASSWORD", help="Basic credentials for the receiver, or @FILE.")
]
BearerAuth = Annotated[str | None, typer.Option(metavar="TOKEN", help="A bearer token for the receiver, or @FILE.")]
HeaderAuth = Annotated[
    str | None, typer.Option(metavar="'NAME: VALUE'", help="A secret header for the receiver, or @FILE.")
]
Headers = Annotated[
    list[str] | None,
    typer.Option("--header", "-H", metavar="'NAME: VALUE'", help="A fixed header. May be repeated."),
]
RateLimit = Annotated[float | None, typer.Option(metavar="N", help="Maximum attempts per second.")]
Channels = Annotated[
    list[str] | None, typer.Option("--channel", metavar="NAME", help="Only events of this channel. May be repeated.")
]
Reference = Annotated[str | None, typer.Option(metavar="ID", help="Your own id for the endpoint.")]
SigningMethod = Annotated[Signing | None, typer.Option(help="How deliveries are signed.")]
SigningSecret = Annotated[
    str | None,
    typer.Option(metavar="SECRET", help="Your own whsec_ secret, or @FILE, instead of a random one."),
]
IfVersion = Annotated[int | None, typer.Option(metavar="N", help="Fail unless the endpoint still has this version.")]
Ordered = Annotated[bool | None, typer.Option("--ordered/--unordered", help="Deliver in order per ordering key.")]
ClearableSetting = Literal[
    "description",
    "auth",
    "headers",
    "filter",
    "rate-limit",
    "channels",
    "reference",
    "metadata",
    "template",
    "client-certificate",
]
Filter = Annotated[str | None, typer.Option(metavar="JSON", help="A pattern that the body must match, or @FILE.")]
Template = Annotated[
    str | None,
    typer.Option(metavar="JSON", help="The body to send: slack, discord, teams, JSON with Liquid, or @FILE."),
]
OAuth2 = Annotated[
    str | None,
    typer.Option(metavar="JSON", help="OAuth2 credentials: token_url, client_id, client_secret and scope, or @FILE."),
]
Certificate = Annotated[
    str | None, typer.Option(metavar="FILE", help="A PEM client certificate, for mutual TLS with the receiver.")
]
CertificateKey = Annotated[str | None, typer.Option(metavar="FILE", help="The certificate's key, if in another file.")]


def parse_json_object(option_name: str, value: str | None) -> dict[str, Any] | None:
    if value is None:
        return None
    try:
        return msgspec.json.decode(check_depth(arguments.read_text_argument(value), MAX_DEPTH), type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise build_usage_error(f"{option_name} must be a JSON object: {error}") from None


def parse_template(value: str | None) -> Any:
    if value is None:
        return None
    text = arguments.read_text_argument(value)
    try:
        return text if text.isalpha() else msgspec.json.decode(check_depth(text, MAX_DEPTH))
    except msgspec.DecodeError as error:
        raise build_usage_error(f"--template must be slack, discord, teams, or JSON: {error}") from None


@dataclass
class EndpointOptions:
    """The options that `create` and `update` share."""

    queue_url: QueueUrl = None
    event_bus_arn: EventBusArn = None
    role_arn: RoleArn = None
    event_types: EventTypes = None
    description: Description = None
    auth_basic: BasicAuth = None
    auth_bearer: BearerAuth = None
    auth_header: HeaderAuth = None
    auth_oauth2: OAuth2 = None
    certificate: Certificate = None
    certificate_key: CertificateKey = None
    template: Template = None
    headers: Headers = None
    filter: Filter = None
    rate_limit: RateLimit = None
    channels: Channels = None
    reference: Reference = None
    metadata: Metadata = None
    ordered: Ordered = None

    def to_client_arguments(self) -> dict[str, Any]:
        """Return the options that were given, as keyword arguments for the client."""
        destination = {"queue_url": self.queue_url, "event_bus_arn": self.event_bus_arn, "role_arn": self.role_arn}
        return _omit_none(
            destination=_omit_none(**destination) or None,
            event_types=arguments.split_values(self.event_types),
            description=self.description,
            auth=_parse_auth(self.auth_basic, self.auth_bearer, self.auth_header, self.auth_oauth2),
            client_certificate=_read_certificate(self.certificate, self.certificate_key),
            template=parse_template(self.template),
            headers=_parse_headers(self.headers),
            filter=parse_json_object("--filter", self.filter),
            rate_limit=self.rate_limit,
            channels=arguments.parse_channels(self.channels),
            reference=self.reference,
            metadata=arguments.parse_metadata(self.metadata),
            ordered=self.ordered,
        )

    def infer_endpoint_type(self) -> EndpointType | None:
        return "sqs" if self.queue_url is not None else "eventbridge" if self.event_bus_arn is not None else None


with_settings = add_option_group("settings", EndpointOptions)


def _omit_none(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _read_certificate(certificate_file: str | None, key_file: str | None) -> dict[str, str] | None:
    if certificate_file is None:
        if key_file is not None:
            raise build_usage_error("--certificate-key requires --certificate.")
        return None
    chain, *key = (
        arguments.read_text_argument("@" + name.removeprefix("@"))
        for name in (certificate_file, key_file)
        if name is not None
    )
    return {"certificate": chain, "key": key[0] if key else chain}


def _parse_auth(basic: str | None, bearer: str | None, header: str | None, oauth2: str | None) -> dict[str, str] | None:
    if [basic, bearer, header, oauth2].count(None) < 3:
        raise build_usage_error("Give only one of --auth-basic, --auth-bearer, --auth-header and --auth-oauth2.")
    if (fields := parse_json_object("--auth-oauth2", oauth2)) is not None:
        return {"type": "oauth2", **fields}
    if basic is not None:
        username, colon, password = arguments.read_text_argument(basic).partition(":")
        if not colon:
            raise build_usage_error("Write --auth-basic as USER:PASSWORD.")
        return {"type": "basic", "username": username, "password": password}
    if bearer is not None:
        return {"type": "bearer", "token": arguments.read_text_argument(bearer)}
    if header is not None:
        name, value = arguments.parse_header(arguments.read_text_argument(header))
        return {"type": "header", "name": name, "value": value}
    return None


def _parse_headers(lines: list[str] | None) -> dict[str, str] | None:
    if not lines:
        return None
    headers = dict(map(arguments.parse_header, lines))
    if len(headers) < len(lines):
        raise build_usage_error("--header repeats a name. Give each header once.")
    return headers
