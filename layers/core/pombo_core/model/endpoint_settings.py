"""Declares the settings of an endpoint. Each setting is one field here, annotated with a `Setting`.

The request bodies, the OpenAPI document, storage, the audit log and the responses are all derived from these fields.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple

from msgspec import Struct
from msgspec.json import encode

from pombo.resources import MASK, EndpointType
from pombo_core.model import filters, labels, urls
from pombo_core.model.aws_targets import validate_destination
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.filters.syntax import is_or_clause
from pombo_core.model.ids import utc_now
from pombo_core.model.settings import Settings
lazy from pombo_core.model.certificates import validate_certificate
lazy from pombo_core.model.templates import normalize_template


class Setting(Struct, frozen=True, kw_only=True, eq=False):
    description: str
    """The field's description in the OpenAPI document."""
    mask_for_readers: Callable[[Any], Any] | None
    """Masks the value for a caller without write permission. If None, the value is shown unmasked."""
    validate: Callable[[Any, Settings], Any] = lambda value, settings: value
    """Returns the value to store, or raises `InvalidInputError`. Receives None for a cleared or omitted setting."""
    limits: Mapping[str, float] = {}
    """The request field's constraints: `max_length`, `ge` or `le`."""
    request_type: Any = None
    """The type of the request field, if it differs from the stored type."""


def _validate_url(url: str | None, settings: Settings) -> str | None:
    if url is not None and urls.parse_url(url).scheme != "https" and settings.environment != "development":
        raise InvalidInputError("invalid_url", "The URL must begin with https://.", param="url")
    return url


def _validate_filter(pattern: dict[str, Any] | None, settings: Settings) -> dict[str, Any] | None:
    if pattern:
        filters.check_pattern(pattern, settings.wire_format.fields)
    return pattern or None


def _mask_filter_values(pattern: dict[str, Any]) -> dict[str, Any]:
    """Masks the values in `pattern`, which are event data such as addresses and amounts. Field names stay visible."""

    def mask_member(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return _mask_filter_values(value)
        return [mask_member("", branch) for branch in value] if is_or_clause(name, value) else [MASK]

    return {name: mask_member(name, value) for name, value in pattern.items()}


def _mask_custom_template(template: Any) -> str:
    """Masks any template but a preset name, since a custom template can contain a secret such as a routing key."""
    return template if isinstance(template, str) and template.isalpha() else MASK


def _validate_auth(auth: dict[str, str] | None, settings: Settings) -> dict[str, str] | None:
    if auth and "token_url" in auth:
        try:
            _validate_url(auth["token_url"], settings)
        except InvalidInputError as error:
            raise InvalidInputError(error.code, error.message, param="auth.token_url") from None
    return auth


def _validate_client_certificate(certificate: dict[str, str] | None, settings: Settings) -> dict[str, str] | None:
    if certificate is None:
        return None
    return validate_certificate(certificate, utc_now())


class EndpointSettings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The settings that are stored in the endpoint's row."""

    type: Annotated[
        EndpointType,
        Setting(
            description="The delivery method: `http` by default. It cannot be changed.",
            validate=lambda value, _: value or "http",
            mask_for_readers=None,
        ),
    ] = "http"
    url: Annotated[
        str | None,
        Setting(
            description="The URL that events are posted to. Required for the type `http`.",
            validate=_validate_url,
            mask_for_readers=urls.mask_url,
        ),
    ] = None
    destination: Annotated[
        dict[str, str] | None,
        Setting(
            description="For `sqs`: `queue_url` and `role_arn`. For `eventbridge`: `event_bus_arn` and `role_arn`. "
            "The response adds the `external_id` and the `principal` that the role must trust.",
            validate=validate_destination,
            mask_for_readers=None,
        ),
    ] = None
    description: Annotated[
        str | None,
        Setting(
            description="A human-readable name.",
            validate=lambda value, _: value or None,
            limits={"max_length": 1000},
            mask_for_readers=None,
        ),
    ] = None
    event_types: Annotated[
        list[str],
        Setting(
            description="Types, families such as `invoice.*`, or `*` for the catalogue's default set. None means `*`.",
            validate=lambda value, settings: settings.catalogue.normalize_subscription(value or []),
            limits={"max_length": 200},
            mask_for_readers=None,
        ),
    ]
    filter: Annotated[
        dict[str, Any] | None,
        Setting(
            description="An EventBridge pattern over the body. `{}` means no filter.",
            validate=_validate_filter,
            mask_for_readers=_mask_filter_values,
        ),
    ] = None
    template: Annotated[
        Any,
        Setting(
            description="The body to send instead: `slack`, `discord`, `teams`, or a JSON value of up to 16 KiB whose "
            "strings are Liquid templates over `id`, `type`, `timestamp` and `data`.",
            validate=lambda value, _: None if value is None else normalize_template(value),
            mask_for_readers=_mask_custom_template,
        ),
    ] = None
    rate_limit: Annotated[
        int | float | None,
        Setting(
            description="Attempts per second.",
            validate=lambda value, _: int(value) if value and value == int(value) else value,
            limits={"ge": 0.01, "le": 1000},
            request_type=float,
            mask_for_readers=None,
        ),
    ] = None
    channels: Annotated[
        list[str],
        Setting(
            description="Up to 10 labels. If set, the endpoint receives only events published with one of them.",
            validate=lambda value, _: labels.validate_channels(value),
            mask_for_readers=None,
        ),
    ] = []
    reference: Annotated[
        str | None,
        Setting(
            description="Your own id for the endpoint, unique in the workspace.",
            validate=lambda value, _: labels.validate_reference(value),
            limits={"max_length": labels.MAX_REFERENCE_LENGTH},
            mask_for_readers=None,
        ),
    ] = None
    metadata: Annotated[
        dict[str, str],
        Setting(
            description="Up to 4 KiB of your own strings. They are not sent, and read-only users see them.",
            validate=lambda value, _: labels.validate_metadata(value),
            mask_for_readers=None,
        ),
    ] = {}
    paused: Annotated[
        bool,
        Setting(
            description="While true, events are queued and use no attempts. They are sent when it is set to false.",
            validate=lambda value, _: bool(value),
            mask_for_readers=None,
        ),
    ] = False
    ordered: Annotated[
        bool,
        Setting(
            description="An event waits until earlier events with its `ordering_key` are delivered or have failed.",
            validate=lambda value, _: bool(value),
            mask_for_readers=None,
        ),
    ] = False


def mask_values_except(values: dict[str, str], *visible_names: str) -> dict[str, str]:
    return {name: value if name in visible_names else MASK for name, value in values.items()}


class SecretSettings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The settings stored in the endpoint's keyring. Responses show `Endpoint.masked_<name>` for each."""

    auth: Annotated[
        dict[str, str] | None,
        Setting(
            description="How Pombo authenticates to the receiver. Kept secret.",
            validate=_validate_auth,
            # Many services take an API key as the Basic user name.
            mask_for_readers=lambda auth: mask_values_except(auth, "type", "name"),
        ),
    ] = None
    headers: Annotated[
        dict[str, str],
        Setting(
            description="Extra headers for every request. Their values are kept secret.",
            validate=lambda value, _: value or {},
            mask_for_readers=None,
        ),
    ] = {}
    client_certificate: Annotated[
        dict[str, str] | None,
        Setting(
            description="For mutual TLS. Kept secret: responses show its `subject` and `expires_at`.",
            validate=_validate_client_certificate,
            mask_for_readers=lambda certificate: mask_values_except(certificate, "subject", "expires_at"),
        ),
    ] = None


class SettingDeclaration(NamedTuple):
    name: str
    stored_type: Any
    is_secret: bool
    setting: Setting


def _collect_declarations(struct_type: type[Struct], *, secret: bool) -> dict[str, SettingDeclaration]:
    return {
        name: SettingDeclaration(name, hint.__origin__, secret, *hint.__metadata__)
        for name, hint in struct_type.__annotations__.items()
    }


ENDPOINT_SETTINGS = _collect_declarations(EndpointSettings, secret=False) | _collect_declarations(
    SecretSettings, secret=True
)


def equals_as_json(left: Any, right: Any) -> bool:
    # Compared as JSON, because to Python a filter on true equals one on 1.
    return encode(left, order="sorted") == encode(right, order="sorted")


def list_changed_settings(old: Struct, new: Struct) -> list[str]:
    """Returns the names of the settings that differ between two endpoints, or two keyrings."""
    names = (name for name in ENDPOINT_SETTINGS if name in old.__struct_fields__)
    return [name for name in names if not equals_as_json(getattr(old, name), getattr(new, name))]


def get_visible_settings(endpoint: EndpointSettings, *, can_write: bool) -> dict[str, Any]:
    """Returns every setting for a response, masked unless `can_write` is true."""
    values = {}
    for name, _, is_secret, setting in ENDPOINT_SETTINGS.values():
        value = getattr(endpoint, f"masked_{name}" if is_secret else name)
        values[name] = (
            setting.mask_for_readers(value) if value and setting.mask_for_readers and not can_write else value
        )
    return values
