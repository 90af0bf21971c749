"""Loads a deployment's settings, and rejects those that are safe only in local development."""

import sys
from collections.abc import Mapping
from ipaddress import ip_network
from pathlib import Path
from typing import Any

from aws_cdk import App, Token
from msgspec.structs import replace

from pombo_core.model.errors import SettingsError
from pombo_core.model.settings import Settings
from pombo_core.settings_file import load_settings, parse_settings

# Lambda's runtime API listens on these. Connecting to the unspecified address reaches loopback too.
_LOCAL_IPV4_NETWORKS = [ip_network(network) for network in ("127.0.0.0/8", "169.254.0.0/16", "0.0.0.0/8")]
LOCAL_NETWORKS = [
    *_LOCAL_IPV4_NETWORKS,
    *(
        ip_network(f"::ffff:{ipv4_network.network_address}/{96 + ipv4_network.prefixlen}")
        for ipv4_network in _LOCAL_IPV4_NETWORKS
    ),
    *map(ip_network, ("::/127", "fe80::/10")),
]


def app_settings(app: App, default: Path) -> Settings:
    """Load the settings from the file named by `cdk -c config=FILE`, or else from `default`, if it exists.

    An invalid setting exits the app with an error message and no traceback.
    """
    config = app.node.try_get_context("config") or (default if default.exists() else None)
    try:
        settings = resolve_settings(config=config)
    except SettingsError as error:
        sys.exit(str(error))
    if settings.mail_from is None:
        print(
            "`mail_from` is not set: notifications of disabled endpoints go to the alarm topic, not to members.",
            file=sys.stderr,
        )
    return settings


def resolve_settings(
    provided_settings: Mapping[str, Any] | Settings | None = None,
    config: str | Path | None = None,
    tags: Mapping[str, str] | None = None,
) -> Settings:
    """Merge and validate the construct's `settings`, `config` and `tags` arguments."""
    if not isinstance(provided_settings, Settings):
        _reject_unresolved_tokens(provided_settings or {})
        settings = load_settings(Path(config).expanduser() if config else None, overrides=provided_settings)
    elif config:
        raise SettingsError("`config` would have no effect: `settings` were already read from a file. Omit `config`.")
    else:
        settings = provided_settings
    _reject_unsafe_settings(settings)
    _reject_unresolved_tokens({"tags": tags})
    return replace(settings, tags=parse_settings({"tags": {**settings.tags, **(tags or {})}}).tags)


def _reject_unresolved_tokens(values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if Token.is_unresolved(repr(value)):
            raise SettingsError(
                f"`{name}` contains a CDK token, which is known only at deployment. Settings are bundled with the "
                "functions' code at synthesis, so give a literal name or ARN."
            )


def _reject_unsafe_settings(settings: Settings) -> None:
    for allowed_network in map(ip_network, settings.allow_networks):
        for local_network in LOCAL_NETWORKS:
            if allowed_network.overlaps(local_network):
                raise SettingsError(
                    f"`allow_networks`: {allowed_network} overlaps {local_network}. Loopback and link-local addresses "
                    "would let an endpoint reach the function's own runtime."
                )
    if settings.jwt and not settings.jwt.jwks_url.startswith("https:"):
        raise SettingsError("`jwt.jwks_url` must be https in a deployment")
