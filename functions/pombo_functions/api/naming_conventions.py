"""The API's two naming conventions. They rename only Pombo's own fields, never keys in user-supplied JSON."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from pydantic.alias_generators import to_snake

from pombo.resources import Problem, Webhook
from pombo_core.model.errors import InvalidInputError


class NamingConvention:
    """The default convention: snake_case field names, which need no conversion."""

    prefix = "/v1"

    def supports_path(self, path: str) -> bool:
        return True

    def convert_request_fields[T](self, fields: Mapping[str, T]) -> Mapping[str, T]:
        return fields

    def convert_response(self, response: Any) -> Any:
        return response


class OpenEmailNamingConvention(NamingConvention):
    """OpenEmail's convention for the /webhooks routes: camelCase field names, and `secret` for `signing_secret`."""

    prefix = "/openemail"
    _ALLOWLIST_FIELDS = ("addressAllowlist", "domainAllowlist")

    def supports_path(self, path: str) -> bool:
        return path.startswith("/webhooks")

    def convert_request_fields[T](self, fields: Mapping[str, T]) -> Mapping[str, T]:
        internal_fields = {}
        for name, value in fields.items():
            if name not in self._ALLOWLIST_FIELDS:
                internal_fields["signing_secret" if name == "secret" else to_snake(name[:100])] = value
            elif not isinstance(value, msgspec.Raw) or b"".join(bytes(value).split()) not in (b"[]", b"null"):
                raise InvalidInputError("unsupported_field", f"{name} must be empty. Use `filter` instead.", param=name)
        return internal_fields

    def convert_response(self, response: Any) -> Any:
        if isinstance(response, list):
            return [self.convert_response(entry) for entry in response]
        if not isinstance(response, msgspec.Struct):
            return response
        config = response.__struct_config__
        external_fields = {"object": config.tag} if config.tag else {}
        for name, value in msgspec.structs.asdict(response).items():
            if value is not None or not config.omit_defaults:
                external_fields[self._to_external_name(name)] = self.convert_response(value)
        if isinstance(response, Problem) and response.param:
            field, dot, nested_path = response.param.partition(".")
            external_fields["param"] = self._to_external_name(field) + dot + nested_path
        return external_fields | {name: [] for name in self._ALLOWLIST_FIELDS if isinstance(response, Webhook)}

    def _to_external_name(self, internal_name: str) -> str:
        if internal_name == "signing_secret":
            return "secret"
        return re.sub("_(.)", lambda match: match[1].upper(), internal_name)


NAMING_CONVENTIONS = (NamingConvention(), OpenEmailNamingConvention())
