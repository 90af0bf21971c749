"""The routes for a workspace's endpoints and their attempts, recoveries, audit log and statistics."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import UNSET, UnsetType

from pombo._client.connection import PAGE_SIZE, RouteGroup, Time, build_path, to_string_list
from pombo.resources import (
    Activity,
    BlockingEvent,
    Deleted,
    Delivery,
    DeliveryDetail,
    Destinations,
    EndpointType,
    EventCatalogue,
    Grain,
    Preview,
    Recovery,
    Replay,
    Signing,
    Stats,
    Status,
    TestSend,
    Webhook,
    WebhookWithSecret,
)


class Webhooks(RouteGroup):
    def create(
        self,
        url: str | None = None,
        *,
        type: EndpointType | None = None,
        destination: Mapping[str, str] | None = None,
        event_types: Iterable[str] | None = None,
        description: str | None = None,
        signing_secret: str | None = None,
        signing: Signing | None = None,
        auth: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        client_certificate: Mapping[str, str] | None = None,
        template: Any = None,
        filter: Mapping[str, Any] | None = None,
        rate_limit: float | None = None,
        channels: Iterable[str] | None = None,
        reference: str | None = None,
        metadata: Mapping[str, str] | None = None,
        enabled: bool | None = None,
        paused: bool | None = None,
        ordered: bool | None = None,
        idempotency_key: str | None = None,
    ) -> WebhookWithSecret:
        return self._connection.post(
            WebhookWithSecret,
            build_path("/webhooks"),
            idempotency_key,
            url=url,
            type=type,
            destination=destination,
            event_types=to_string_list(event_types),
            description=description,
            signing_secret=signing_secret,
            signing=signing,
            auth=auth,
            headers=headers,
            client_certificate=client_certificate,
            template=template,
            filter=filter,
            rate_limit=rate_limit,
            channels=to_string_list(channels),
            reference=reference,
            metadata=metadata,
            enabled=enabled,
            paused=paused,
            ordered=ordered,
        )

    def list(self, *, reference: str | None = None, page_size: int = PAGE_SIZE) -> Iterator[Webhook]:
        return self._connection.paginate(Webhook, build_path("/webhooks"), page_size, reference=reference)

    def get(self, webhook: str) -> Webhook:
        return self._connection.get(Webhook, build_path("/webhooks/{}", webhook))

    def update(
        self,
        webhook: str,
        *,
        url: str | UnsetType = UNSET,
        destination: Mapping[str, str] | UnsetType = UNSET,
        event_types: Iterable[str] | UnsetType = UNSET,
        description: str | UnsetType | None = UNSET,
        auth: Mapping[str, str] | UnsetType | None = UNSET,
        headers: Mapping[str, str] | UnsetType | None = UNSET,
        client_certificate: Mapping[str, str] | UnsetType | None = UNSET,
        template: Any = UNSET,
        filter: Mapping[str, Any] | UnsetType | None = UNSET,
        rate_limit: float | UnsetType | None = UNSET,
        channels: Iterable[str] | UnsetType | None = UNSET,
        reference: str | UnsetType | None = UNSET,
        metadata: Mapping[str, str] | UnsetType | None = UNSET,
        paused: bool | UnsetType = UNSET,
        ordered: bool | UnsetType = UNSET,
        enabled: bool | UnsetType = UNSET,
        recover: bool | UnsetType = UNSET,
        version: int | None = None,
    ) -> Webhook:
        """Omitted settings keep their values. `None` clears a setting.

        If `version` is passed and the endpoint's version differs, raises ConflictError.
        """
        return self._connection.patch(
            Webhook,
            build_path("/webhooks/{}", webhook),
            url=url,
            destination=destination,
            event_types=UNSET if event_types is UNSET else to_string_list(event_types),
            description=description,
            auth=auth,
            headers=headers,
            client_certificate=client_certificate,
            template=template,
            filter=filter,
            rate_limit=rate_limit,
            channels=UNSET if channels is UNSET else to_string_list(channels),
            reference=reference,
            metadata=metadata,
            paused=paused,
            ordered=ordered,
            enabled=enabled,
            recover=recover,
            if_version=version,
        )

    def preview(
        self,
        *,
        template: Any = None,
        filter: Mapping[str, Any] | None = None,
        event_id: str | None = None,
        event_type: str | None = None,
    ) -> Preview:
        """Applies `template` and `filter` to an event, or to a type's example. Nothing is stored or sent."""
        return self._connection.post(
            Preview,
            build_path("/webhooks/preview"),
            None,
            template=template,
            filter=filter,
            event_id=event_id,
            event_type=event_type,
        )

    def delete(self, webhook: str, *, version: int | None = None) -> Deleted:
        return self._connection.delete(build_path("/webhooks/{}", webhook), "webhook", webhook, if_version=version)

    def rotate_secret(
        self,
        webhook: str,
        *,
        previous_secret_grace_hours: int | None = None,
        signing_secret: str | None = None,
        signing: Signing | None = None,
        version: int | None = None,
        idempotency_key: str | None = None,
    ) -> WebhookWithSecret:
        return self._connection.post(
            WebhookWithSecret,
            build_path("/webhooks/{}/rotate-secret", webhook),
            idempotency_key,
            previous_secret_grace_hours=previous_secret_grace_hours,
            signing_secret=signing_secret,
            signing=signing,
            if_version=version,
        )

    def test(self, webhook: str, *, event_type: str | None = None, idempotency_key: str | None = None) -> TestSend:
        """Sends the example of `event_type`, or a webhook.test event.

        A failed delivery raises no exception: check `delivery.status` in the result.
        """
        return self._connection.post(
            TestSend, build_path("/webhooks/{}/test", webhook), idempotency_key, event_type=event_type
        )

    def blocking(self, webhook: str, *, page_size: int = PAGE_SIZE) -> Iterator[BlockingEvent]:
        """Lists the events that block later events at an ordered endpoint."""
        return self._connection.paginate(BlockingEvent, build_path("/webhooks/{}/blocking", webhook), page_size)

    def skip(self, webhook: str, event: str, *, idempotency_key: str | None = None) -> BlockingEvent:
        """Skips a blocking event, so that later events with its ordering key can be delivered."""
        return self._connection.post(
            BlockingEvent, build_path("/webhooks/{}/blocking/{}/skip", webhook, event), idempotency_key
        )

    def activity(
        self,
        webhook: str | None = None,
        *,
        endpoint_ids: Iterable[str] | None = None,
        since: Time | None = None,
        until: Time | None = None,
        page_size: int = PAGE_SIZE,
    ) -> Iterator[Activity]:
        """Lists the audit log of the endpoint `webhook`, or of the whole workspace if it is None."""
        path = build_path("/webhooks/activity") if webhook is None else build_path("/webhooks/{}/activity", webhook)
        return self._connection.paginate(
            Activity, path, page_size, endpoint_ids=to_string_list(endpoint_ids), since=since, until=until
        )

    def stats(
        self,
        *,
        since: Time | None = None,
        until: Time | None = None,
        grain: Grain | None = None,
        endpoint_ids: Iterable[str] | None = None,
        offset_minutes: int | None = None,
        time_zone: str | None = None,
    ) -> Stats:
        return self._connection.get(
            Stats,
            build_path("/webhooks/stats"),
            since=since,
            until=until,
            grain=grain,
            endpoint_ids=to_string_list(endpoint_ids),
            offset_minutes=offset_minutes,
            time_zone=time_zone,
        )

    def destinations(self) -> Destinations:
        """Returns the enabled endpoint types, and the trust policy for a role in your AWS account."""
        return self._connection.get(Destinations, build_path("/webhooks/destinations"))

    def catalogue(self, *, schemas: bool = True) -> EventCatalogue:
        """Returns the event types that an endpoint can subscribe to. `schemas=False` omits schemas and examples."""
        return self._connection.get(EventCatalogue, build_path("/webhooks/events"), schemas=schemas)


class Deliveries(RouteGroup):
    def list(
        self,
        webhook: str | None = None,
        *,
        endpoint_ids: Iterable[str] | None = None,
        event_id: str | None = None,
        event_type: Iterable[str] | None = None,
        status: Status | None = None,
        since: Time | None = None,
        until: Time | None = None,
        page_size: int = PAGE_SIZE,
    ) -> Iterator[Delivery]:
        """Lists the attempts of the endpoint `webhook`, or of the whole workspace if it is None."""
        path = build_path("/webhooks/deliveries") if webhook is None else build_path("/webhooks/{}/deliveries", webhook)
        return self._connection.paginate(
            Delivery,
            path,
            page_size,
            endpoint_ids=to_string_list(endpoint_ids),
            event_id=event_id,
            event_type=to_string_list(event_type),
            status=status,
            since=since,
            until=until,
        )

    def get(self, webhook: str, delivery: str) -> DeliveryDetail:
        return self._connection.get(DeliveryDetail, build_path("/webhooks/{}/deliveries/{}", webhook, delivery))

    def replay(self, webhook: str, delivery: str, *, idempotency_key: str | None = None) -> Replay:
        path = build_path("/webhooks/{}/deliveries/{}/replay", webhook, delivery)
        return self._connection.post(Replay, path, idempotency_key)


class Recoveries(RouteGroup):
    def start(
        self, webhook: str, *, since: Time | None = None, until: Time | None = None, idempotency_key: str | None = None
    ) -> Recovery:
        """Sends the events in the time range that the endpoint never received. `since` defaults to its creation."""
        path = build_path("/webhooks/{}/recover", webhook)
        return self._connection.post(Recovery, path, idempotency_key, since=since, until=until)

    def list(self, webhook: str, *, page_size: int = PAGE_SIZE) -> Iterator[Recovery]:
        return self._connection.paginate(Recovery, build_path("/webhooks/{}/recoveries", webhook), page_size)

    def get(self, webhook: str, recovery: str) -> Recovery:
        return self._connection.get(Recovery, build_path("/webhooks/{}/recoveries/{}", webhook, recovery))

    def stop(self, webhook: str, recovery: str, *, idempotency_key: str | None = None) -> Recovery:
        """Stops the recovery. Events that it has already queued are still sent."""
        path = build_path("/webhooks/{}/recoveries/{}/stop", webhook, recovery)
        return self._connection.post(Recovery, path, idempotency_key)

    def follow(self, recovery: Recovery, *, interval: float = 1) -> Iterator[Recovery]:
        """Yields the recovery every `interval` seconds, until it has completed or stopped."""
        yield recovery
        while recovery.finished_at is None:
            self._connection.retry_policy.sleep(interval)
            recovery = self.get(recovery.endpoint_id, recovery.id)
            yield recovery
