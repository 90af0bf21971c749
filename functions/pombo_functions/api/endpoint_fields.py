"""Request models for endpoint settings, generated from the settings' declarations."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, create_model, model_serializer

from pombo.resources import EndpointType
from pombo_core.model.endpoint_settings import ENDPOINT_SETTINGS, SettingDeclaration
from pombo_core.model.errors import InvalidInputError
from pombo_functions.inputs import Body, CaseInsensitive, Metadata

_NonEmptyString = Annotated[str, Field(min_length=1)]


def _validate_username(username: str) -> str:
    if ":" in username:
        raise ValueError("must not contain a colon, which separates the username from the password")
    return username


class BasicAuth(Body):
    type: Literal["basic"]
    username: Annotated[
        str, Field(max_length=256, description="Must not contain a colon."), AfterValidator(_validate_username)
    ]
    password: Annotated[str, StringConstraints(strip_whitespace=False)]


class BearerAuth(Body):
    type: Literal["bearer"]
    token: Annotated[_NonEmptyString, AfterValidator(lambda token: re.sub(r"(?i)^bearer +", "", token))]


class HeaderAuth(Body):
    type: Literal["header"]
    name: _NonEmptyString
    value: _NonEmptyString


class _SparseBody(Body):
    """A model that omits null and empty fields when serialised, because the stored form has only string values."""

    @model_serializer
    def _serialize_non_empty_fields(self) -> dict[str, str]:
        return {name: value for name, value in self if value}


class OAuth2Auth(_SparseBody):
    """Authenticates with an access token from the OAuth 2.0 client credentials grant."""

    type: Literal["oauth2"]
    token_url: _NonEmptyString
    client_id: Annotated[_NonEmptyString, Field(max_length=512)]
    client_secret: Annotated[_NonEmptyString, Field(max_length=1024)]
    scope: Annotated[str | None, Field(max_length=1024, description="Space-separated scopes to request.")] = None
    audience: Annotated[
        str | None, Field(max_length=512, description="The `audience` parameter, if the token server requires it.")
    ] = None
    credentials_in: Annotated[
        Literal["header", "body"] | None,
        CaseInsensitive,
        Field(description="How the token request sends the client id and secret. Defaults to a Basic `header`."),
    ] = None


class ClientCertificate(_SparseBody):
    certificate: Annotated[_NonEmptyString, Field(description="The PEM certificate, followed by any intermediates.")]
    key: Annotated[_NonEmptyString, Field(description="The PEM private key, without a passphrase.")]
    subject: Annotated[
        str | None, Field(description="Derived from `certificate`. Accepted so that a response can be resubmitted.")
    ] = None
    expires_at: Annotated[
        str | None, Field(description="Derived from `certificate`. Accepted so that a response can be resubmitted.")
    ] = None


def _validate_unique_header_names(headers: Any) -> Any:
    """Runs before whitespace is stripped from the names, which would silently merge two headers."""
    seen_names = set()
    for name in map(str.strip, headers if isinstance(headers, dict) else ()):
        if name in seen_names:
            raise InvalidInputError(
                "invalid_header", f"headers: {name[:128]!r} appears twice. Remove one.", param=f"headers.{name[:128]}"
            )
        seen_names.add(name)
    return headers


def _normalize_auth_type(auth: Any) -> Any:
    auth_type = auth.get("type") if isinstance(auth, dict) else None
    return auth | {"type": auth_type.strip().lower()} if isinstance(auth_type, str) else auth


_STRUCTURED_FIELD_TYPES: dict[str, Any] = {
    "auth": Annotated[
        BasicAuth | BearerAuth | HeaderAuth | OAuth2Auth,
        Field(discriminator="type"),
        BeforeValidator(_normalize_auth_type),
    ],
    "headers": Annotated[dict[str, str], BeforeValidator(_validate_unique_header_names)],
    "client_certificate": ClientCertificate,
    "metadata": Metadata,
    "type": Annotated[EndpointType, CaseInsensitive],
}
"""The settings whose request type needs more validation than their stored type provides."""


class SettingsBody(Body):
    def to_settings(self) -> dict[str, Any]:
        """Returns the settings that the request provided, as built-in types."""
        return self.model_dump(include=ENDPOINT_SETTINGS.keys() & self.model_fields_set)


def add_setting_fields[Model: SettingsBody](body_model: type[Model]) -> type[Model]:
    """Adds a field for each endpoint setting to a request model."""

    def build_field(declaration: SettingDeclaration) -> Any:
        setting = declaration.setting
        field_type = _STRUCTURED_FIELD_TYPES.get(declaration.name) or setting.request_type or declaration.stored_type
        constraints: Any = setting.limits
        return field_type | None, Field(None, description=setting.description, **constraints)

    fields = {name: build_field(declaration) for name, declaration in ENDPOINT_SETTINGS.items()}
    return create_model(body_model.__name__, __base__=body_model, __module__=body_model.__module__, **fields)
