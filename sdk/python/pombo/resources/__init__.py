"""API response types, built by the routes, described in the OpenAPI document and returned by the client.

A field typed `Raw` holds the publisher's JSON byte for byte as it was sent.
"""

from pombo.resources.accounts import (
    Actor,
    CreatedKey,
    Identity,
    Key,
    Member,
    OperatorScope,
    RootKeyRotation,
    Token,
    TokenScope,
    Workspace,
    WorkspaceScope,
)
from pombo.resources.activity import Activity, ActivityDetail, ActivityType
from pombo.resources.cancellations import Cancellation
from pombo.resources.common import MASK, Deleted, ErrorAnswer, Health, Page, Problem, Refusal, Resource
from pombo.resources.dead_letters import DeadLetter, DeadLetters, Redrive
from pombo.resources.deliveries import Delivery, DeliveryDetail, Replay, Status, TestSend, Trigger
from pombo.resources.destinations import Acknowledgement, Destinations, EndpointType, Message
from pombo.resources.event_types import EventCatalogue, EventType
from pombo.resources.events import Batch, BatchEntry, EndpointOutcome, Event, EventDetail, Outcome, PublishedEvent
from pombo.resources.imports import Import, ImportCounts, ImportRemark, KeyringMove, KeyStoreName, LostKeyring
from pombo.resources.ordering import BlockingEvent
from pombo.resources.recoveries import Recovery, RecoveryStatus
from pombo.resources.statistics import Bucket, Count, Grain, Stats, Totals
from pombo.resources.webhooks import Preview, Signing, Trouble, Webhook, WebhookWithSecret, WorkspaceWebhook

__all__ = [
    "MASK",
    "Acknowledgement",
    "Activity",
    "ActivityDetail",
    "ActivityType",
    "Actor",
    "Batch",
    "BatchEntry",
    "BlockingEvent",
    "Bucket",
    "Cancellation",
    "Count",
    "CreatedKey",
    "DeadLetter",
    "DeadLetters",
    "Deleted",
    "Delivery",
    "DeliveryDetail",
    "Destinations",
    "EndpointOutcome",
    "EndpointType",
    "ErrorAnswer",
    "Event",
    "EventCatalogue",
    "EventDetail",
    "EventType",
    "Grain",
    "Health",
    "Identity",
    "Import",
    "ImportCounts",
    "ImportRemark",
    "Key",
    "KeyStoreName",
    "KeyringMove",
    "LostKeyring",
    "Member",
    "Message",
    "OperatorScope",
    "Outcome",
    "Page",
    "Preview",
    "Problem",
    "PublishedEvent",
    "Recovery",
    "RecoveryStatus",
    "Redrive",
    "Refusal",
    "Replay",
    "Resource",
    "RootKeyRotation",
    "Signing",
    "Stats",
    "Status",
    "TestSend",
    "Token",
    "TokenScope",
    "Totals",
    "Trigger",
    "Trouble",
    "Webhook",
    "WebhookWithSecret",
    "Workspace",
    "WorkspaceScope",
    "WorkspaceWebhook",
]
