"""Validates an endpoint's address or role before it is saved. Each destination validates again when it sends."""

from contextlib import suppress
from dataclasses import dataclass

from pombo_core.aws.dispatcher_function import DispatcherFunction
from pombo_core.destinations.http.resolver import Resolver
from pombo_core.model.access import Actor
from pombo_core.model.address_guard import are_addresses_allowed
from pombo_core.model.aws_targets import check_aws_target, derive_external_id
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.settings import Settings
from pombo_core.model.urls import parse_url
from pombo_core.workspaces.request_limits import RequestLimiter

DNS_TIMEOUT_SECONDS = 2


@dataclass(frozen=True)
class DestinationChecker:
    settings: Settings
    resolver: Resolver
    request_limiter: RequestLimiter
    dispatcher: DispatcherFunction
    principal_arn: str | None
    """The ARN of the dispatcher's role, or None if the deployment offers no AWS destination."""

    def check_destination(self, endpoint: Endpoint, actor: Actor) -> None:
        if endpoint.url:
            self.check_address(endpoint.url)
        elif endpoint.destination:
            self._check_role(endpoint, endpoint.destination, actor)
        self.check_token_url(endpoint)

    def check_token_url(self, endpoint: Endpoint) -> None:
        if endpoint.masked_auth and "token_url" in endpoint.masked_auth:
            self.check_address(endpoint.masked_auth["token_url"], "auth.token_url")

    def check_address(self, url: str, param: str = "url") -> None:
        host = parse_url(url).host
        # Accept a host that does not resolve yet. The address guard checks it again for every connection.
        with suppress(OSError):
            if not are_addresses_allowed(
                self.settings.allow_networks, self.resolver.resolve_host(host).result(DNS_TIMEOUT_SECONDS)
            ):
                raise InvalidInputError(
                    "address_refused",
                    f"The host {host} resolves to a private or reserved address. Use a host on the public internet.",
                    param=param,
                )

    def _check_role(self, endpoint: Endpoint, destination: dict[str, str], actor: Actor) -> None:
        """Accepts a role that does not trust Pombo yet, because the API response supplies the trust policy's values."""
        if self.principal_arn is None or endpoint.type not in self.settings.destinations:
            raise InvalidInputError(
                "unsupported_type",
                f"This service no longer delivers to endpoints of type {endpoint.type!r}. "
                "Create an endpoint of another type.",
                param="type",
            )
        check_aws_target(endpoint.type, destination, self.principal_arn)
        self.request_limiter.count_request(endpoint.workspace_uid, actor, "sends")
        if self.dispatcher.is_role_unguarded(destination["role_arn"], endpoint.id):
            raise InvalidInputError(
                "role_unguarded",
                "The role can be assumed without your external id, so others could send through it. Make its trust "
                f"policy require that sts:ExternalId equals {derive_external_id(endpoint.workspace_uid)}.",
                param="destination.role_arn",
            )
