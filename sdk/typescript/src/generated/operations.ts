// Generated from docs/openapi.json by `make openapi`. Do not edit.

import type { Page, Pages } from "../pages.js";
import type { Answer, ApiRequest, Body, Query, RequestOptions } from "../requests.js";

/** One method for each operation of the API. */
export abstract class Operations {
  protected abstract send<T>(request: ApiRequest, options?: RequestOptions): Promise<T>;
  protected abstract pages<P extends Page>(request: ApiRequest, options?: RequestOptions): Pages<P>;

  /**
   * Read the credential's identity and permissions.
   *
   * Requires any credential.
   */
  getIdentity(options?: RequestOptions): Promise<Answer<"get_identity">> {
    return this.send({ method: "GET", path: "/v1/me", ids: [] }, options);
  }

  /**
   * Create or update a workspace.
   *
   * An omitted field is unchanged.
   *
   * Requires an operator key with `admin`.
   */
  putWorkspace(id: string, body?: Body<"put_workspace">, options?: RequestOptions): Promise<Answer<"put_workspace">> {
    return this.send({ method: "PUT", path: "/v1/workspaces/{id}", ids: [id], body }, options);
  }

  /**
   * Read a workspace.
   *
   * Requires an operator key or token with `support` or `admin`.
   */
  getWorkspace(id: string, options?: RequestOptions): Promise<Answer<"get_workspace">> {
    return this.send({ method: "GET", path: "/v1/workspaces/{id}", ids: [id] }, options);
  }

  /**
   * Delete a workspace.
   *
   * Its credentials are revoked and its deliveries stop immediately. Its data is erased in the background.
   *
   * Requires an operator key with `admin`.
   */
  deleteWorkspace(id: string, options?: RequestOptions): Promise<Answer<"delete_workspace">> {
    return this.send({ method: "DELETE", path: "/v1/workspaces/{id}", ids: [id], deletes: "workspace" }, options);
  }

  /**
   * List or search workspaces.
   *
   * Requires an operator key or token with `support` or `admin`.
   */
  listWorkspaces(query?: Query<"list_workspaces">, options?: RequestOptions): Pages<Answer<"list_workspaces">> {
    return this.pages({ method: "GET", path: "/v1/workspaces", ids: [], query }, options);
  }

  /**
   * Create or replace an event type.
   *
   * A new type can be published and subscribed to immediately. Other changes take effect within 5 seconds.
   * An omitted field takes its value from the catalogue in the settings, or else its default.
   * An archived type is restored.
   *
   * Requires an operator key with `event_types:write` or `admin`.
   */
  putEventType(type: string, body?: Body<"put_event_type">, options?: RequestOptions): Promise<Answer<"put_event_type">> {
    return this.send({ method: "PUT", path: "/v1/event-types/{type}", ids: [type], body }, options);
  }

  /**
   * Read an event type, even if it is archived.
   *
   * Requires an operator key, or `webhooks:read`.
   */
  getEventType(type: string, options?: RequestOptions): Promise<Answer<"get_event_type">> {
    return this.send({ method: "GET", path: "/v1/event-types/{type}", ids: [type] }, options);
  }

  /**
   * Archive an event type.
   *
   * Within 5 seconds it can no longer be published or newly subscribed to. Its existing events are still delivered
   * and remain readable.
   *
   * Requires an operator key with `event_types:write` or `admin`.
   */
  deleteEventType(type: string, options?: RequestOptions): Promise<Answer<"delete_event_type">> {
    return this.send({ method: "DELETE", path: "/v1/event-types/{type}", ids: [type], deletes: "event_type" }, options);
  }

  /**
   * List event types.
   *
   * The types defined in the settings come first, followed by the others sorted by name.
   *
   * Requires an operator key, or `webhooks:read`.
   */
  listEventTypes(query?: Query<"list_event_types">, options?: RequestOptions): Pages<Answer<"list_event_types">> {
    return this.pages({ method: "GET", path: "/v1/event-types", ids: [], query }, options);
  }

  /**
   * Publish an event.
   *
   * A repeated request with the same idempotency key, within 24 hours, returns the same id with `repeated` true.
   *
   * Requires an operator key with `events:publish` or `admin`.
   */
  publish(body: Body<"publish">, options?: RequestOptions): Promise<Answer<"publish">> {
    return this.send({ method: "POST", path: "/v1/events", ids: [], body }, options);
  }

  /**
   * List the workspace's events.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  listEvents(query?: Query<"list_events">, options?: RequestOptions): Pages<Answer<"list_events">> {
    return this.pages({ method: "GET", path: "/v1/events", ids: [], query }, options);
  }

  /**
   * Publish up to 100 events.
   *
   * The response has an id or an error for each event, in request order.
   *
   * Requires an operator key with `events:publish` or `admin`.
   */
  publishBatch(body: Body<"publish_batch">, options?: RequestOptions): Promise<Answer<"publish_batch">> {
    return this.send({ method: "POST", path: "/v1/events/batch", ids: [], body }, options);
  }

  /**
   * Register an endpoint.
   *
   * Its signing secret is returned only in this response.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  createWebhook(body?: Body<"create_webhook">, options?: RequestOptions): Promise<Answer<"create_webhook">> {
    return this.send({ method: "POST", path: "/v1/webhooks", ids: [], body }, options);
  }

  /**
   * List endpoints.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  listWebhooks(query?: Query<"list_webhooks">, options?: RequestOptions): Pages<Answer<"list_webhooks">> {
    return this.pages({ method: "GET", path: "/v1/webhooks", ids: [], query }, options);
  }

  /**
   * List the event types that an endpoint can subscribe to.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  getCatalogue(query?: Query<"get_catalogue">, options?: RequestOptions): Promise<Answer<"get_catalogue">> {
    return this.send({ method: "GET", path: "/v1/webhooks/events", ids: [], query }, options);
  }

  /**
   * Read an endpoint.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  getWebhook(id: string, options?: RequestOptions): Promise<Answer<"get_webhook">> {
    return this.send({ method: "GET", path: "/v1/webhooks/{id}", ids: [id] }, options);
  }

  /**
   * Update, enable or disable an endpoint.
   *
   * An omitted field is unchanged, and null clears a field. Enabling resets the failure count.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  updateWebhook(id: string, body?: Body<"update_webhook">, options?: RequestOptions): Promise<Answer<"update_webhook">> {
    return this.send({ method: "PATCH", path: "/v1/webhooks/{id}", ids: [id], body }, options);
  }

  /**
   * Delete an endpoint, with its secrets and its attempts.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  deleteWebhook(id: string, options?: RequestOptions): Promise<Answer<"delete_webhook">> {
    return this.send({ method: "DELETE", path: "/v1/webhooks/{id}", ids: [id], deletes: "webhook" }, options);
  }

  /**
   * Replace an endpoint's signing secret.
   *
   * During the grace period, requests are signed with both secrets. At most two are active: another rotation removes
   * the oldest.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  rotateSecret(id: string, body?: Body<"rotate_secret">, options?: RequestOptions): Promise<Answer<"rotate_secret">> {
    return this.send({ method: "POST", path: "/v1/webhooks/{id}/rotate-secret", ids: [id], body }, options);
  }

  /**
   * Replace an endpoint's signing secret.
   *
   * During the grace period, requests are signed with both secrets. At most two are active: another rotation removes
   * the oldest.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  rotateSecretAlias(id: string, body?: Body<"rotate_secret_alias">, options?: RequestOptions): Promise<Answer<"rotate_secret_alias">> {
    return this.send({ method: "POST", path: "/v1/webhooks/{id}/regenerate-secret", ids: [id], body }, options);
  }

  /**
   * List the available endpoint types, and the principal that a role in your AWS account must trust.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  getDestinations(options?: RequestOptions): Promise<Answer<"get_destinations">> {
    return this.send({ method: "GET", path: "/v1/webhooks/destinations", ids: [] }, options);
  }

  /**
   * Preview a template and a filter on an event.
   *
   * Nothing is saved or sent.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  previewWebhook(body?: Body<"preview_webhook">, options?: RequestOptions): Promise<Answer<"preview_webhook">> {
    return this.send({ method: "POST", path: "/v1/webhooks/preview", ids: [], body }, options);
  }

  /**
   * Fetch a pull endpoint's messages, oldest first.
   *
   * Each message is signed like a delivery, with the current time, and is returned until it is acknowledged. Tests and
   * replays come first. While the endpoint is paused or disabled, only tests and replays are returned.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  listMessages(id: string, query?: Query<"list_messages">, options?: RequestOptions): Pages<Answer<"list_messages">> {
    return this.pages({ method: "GET", path: "/v1/webhooks/{id}/messages", ids: [id], query }, options);
  }

  /**
   * Acknowledge messages, which are then logged as delivered.
   *
   * The request is idempotent.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  acknowledgeMessages(id: string, body: Body<"acknowledge_messages">, options?: RequestOptions): Promise<Answer<"acknowledge_messages">> {
    return this.send({ method: "POST", path: "/v1/webhooks/{id}/messages/ack", ids: [id], body }, options);
  }

  /**
   * List the attempts of all endpoints.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  listWorkspaceDeliveries(query?: Query<"list_workspace_deliveries">, options?: RequestOptions): Pages<Answer<"list_workspace_deliveries">> {
    return this.pages({ method: "GET", path: "/v1/webhooks/deliveries", ids: [], query }, options);
  }

  /**
   * List an endpoint's attempts.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  listDeliveries(id: string, query?: Query<"list_deliveries">, options?: RequestOptions): Pages<Answer<"list_deliveries">> {
    return this.pages({ method: "GET", path: "/v1/webhooks/{id}/deliveries", ids: [id], query }, options);
  }

  /**
   * Read an attempt, with its payload, the receiver's response, and the event's latest 200 attempts.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  getDelivery(id: string, delivery: string, options?: RequestOptions): Promise<Answer<"get_delivery">> {
    return this.send({ method: "GET", path: "/v1/webhooks/{id}/deliveries/{delivery}", ids: [id, delivery] }, options);
  }

  /**
   * Send a test event, and return the result.
   *
   * This makes one attempt, even to a disabled endpoint, and a failure cannot disable the endpoint.
   * An example is sent regardless of the endpoint's subscriptions, with the header `X-<Brand>-Test: true`.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  testWebhook(id: string, body?: Body<"test_webhook">, options?: RequestOptions): Promise<Answer<"test_webhook">> {
    return this.send({ method: "POST", path: "/v1/webhooks/{id}/test", ids: [id], body }, options);
  }

  /**
   * Replay an attempt's event, and return the result.
   *
   * This makes one attempt, with a new idempotency key, so that the receiver processes the event again.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  replayDelivery(id: string, delivery: string, options?: RequestOptions): Promise<Answer<"replay_delivery">> {
    return this.send({ method: "POST", path: "/v1/webhooks/{id}/deliveries/{delivery}/replay", ids: [id, delivery] }, options);
  }

  /**
   * List the events that block other events at an ordered endpoint.
   *
   * The list has one event for each blocked ordering key, in no particular order.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  listBlockingEvents(id: string, query?: Query<"list_blocking_events">, options?: RequestOptions): Pages<Answer<"list_blocking_events">> {
    return this.pages({ method: "GET", path: "/v1/webhooks/{id}/blocking", ids: [id], query }, options);
  }

  /**
   * Skip an event, which unblocks the later events with its ordering key.
   *
   * Its next attempt is logged as `event_skipped` and not sent. A recovery can still send it.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  skipBlockingEvent(id: string, event: string, options?: RequestOptions): Promise<Answer<"skip_blocking_event">> {
    return this.send({ method: "POST", path: "/v1/webhooks/{id}/blocking/{event}/skip", ids: [id, event] }, options);
  }

  /**
   * Start a recovery, which sends an endpoint the undelivered events of a time range.
   *
   * Events keep their ids, and delivered events are skipped. An event with a pending retry is sent now instead.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  recover(id: string, body?: Body<"recover">, options?: RequestOptions): Promise<Answer<"recover">> {
    return this.send({ method: "POST", path: "/v1/webhooks/{id}/recover", ids: [id], body }, options);
  }

  /**
   * List an endpoint's recoveries.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  listRecoveries(id: string, query?: Query<"list_recoveries">, options?: RequestOptions): Pages<Answer<"list_recoveries">> {
    return this.pages({ method: "GET", path: "/v1/webhooks/{id}/recoveries", ids: [id], query }, options);
  }

  /**
   * Read a recovery's progress.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  getRecovery(id: string, recovery: string, options?: RequestOptions): Promise<Answer<"get_recovery">> {
    return this.send({ method: "GET", path: "/v1/webhooks/{id}/recoveries/{recovery}", ids: [id, recovery] }, options);
  }

  /**
   * Stop a recovery.
   *
   * The events that it has already queued, at most 500, are still sent. A finished recovery is not changed.
   *
   * Requires `webhooks:write`. A member must also be an owner.
   */
  stopRecovery(id: string, recovery: string, options?: RequestOptions): Promise<Answer<"stop_recovery">> {
    return this.send({ method: "POST", path: "/v1/webhooks/{id}/recoveries/{recovery}/stop", ids: [id, recovery] }, options);
  }

  /**
   * Read an event, with its delivery status at each endpoint.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  getEvent(id: string, options?: RequestOptions): Promise<Answer<"get_event">> {
    return this.send({ method: "GET", path: "/v1/events/{id}", ids: [id] }, options);
  }

  /**
   * Cancel an event, and erase its data and the receivers' responses.
   *
   * Its attempts stay in the log. This cannot be undone.
   *
   * Requires an operator key or token with `admin`.
   */
  eraseEventData(id: string, options?: RequestOptions): Promise<Answer<"erase_event_data">> {
    return this.send({ method: "DELETE", path: "/v1/events/{id}/data", ids: [id], deletes: "event_data" }, options);
  }

  /**
   * List the audit log of all endpoints, including deleted ones.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  listWorkspaceActivity(query?: Query<"list_workspace_activity">, options?: RequestOptions): Pages<Answer<"list_workspace_activity">> {
    return this.pages({ method: "GET", path: "/v1/webhooks/activity", ids: [], query }, options);
  }

  /**
   * List an endpoint's audit log.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  listActivity(id: string, query?: Query<"list_activity">, options?: RequestOptions): Pages<Answer<"list_activity">> {
    return this.pages({ method: "GET", path: "/v1/webhooks/{id}/activity", ids: [id], query }, options);
  }

  /**
   * Count attempts over time, by event type and by status code.
   *
   * The median duration is estimated from a histogram, and is accurate to 5% or one millisecond.
   *
   * Requires `webhooks:read`, or an operator key or token with `support`.
   */
  getStats(query?: Query<"get_stats">, options?: RequestOptions): Promise<Answer<"get_stats">> {
    return this.send({ method: "GET", path: "/v1/webhooks/stats", ids: [], query }, options);
  }

  /**
   * Add or replace a member.
   *
   * Requires an operator key with `admin`.
   */
  putMember(id: string, member: string, body: Body<"put_member">, options?: RequestOptions): Promise<Answer<"put_member">> {
    return this.send({ method: "PUT", path: "/v1/workspaces/{id}/members/{member}", ids: [id, member], body }, options);
  }

  /**
   * Read a member.
   *
   * Requires an operator key with `admin`.
   */
  getMember(id: string, member: string, options?: RequestOptions): Promise<Answer<"get_member">> {
    return this.send({ method: "GET", path: "/v1/workspaces/{id}/members/{member}", ids: [id, member] }, options);
  }

  /**
   * Remove a member, which invalidates their tokens.
   *
   * Requires an operator key with `admin`.
   */
  deleteMember(id: string, member: string, options?: RequestOptions): Promise<Answer<"delete_member">> {
    return this.send({ method: "DELETE", path: "/v1/workspaces/{id}/members/{member}", ids: [id, member], deletes: "member" }, options);
  }

  /**
   * List a workspace's members.
   *
   * Requires an operator key with `admin`.
   */
  listMembers(id: string, query?: Query<"list_members">, options?: RequestOptions): Pages<Answer<"list_members">> {
    return this.pages({ method: "GET", path: "/v1/workspaces/{id}/members", ids: [id], query }, options);
  }

  /**
   * Create a short-lived token and a console link for a member.
   *
   * Requires an operator key with `admin`.
   */
  createToken(id: string, member: string, body?: Body<"create_token">, options?: RequestOptions): Promise<Answer<"create_token">> {
    return this.send({ method: "POST", path: "/v1/workspaces/{id}/members/{member}/tokens", ids: [id, member], body }, options);
  }

  /**
   * Create an operator key, which is returned only once.
   *
   * Requires an operator key with `admin`.
   */
  createOperatorKey(body: Body<"create_operator_key">, options?: RequestOptions): Promise<Answer<"create_operator_key">> {
    return this.send({ method: "POST", path: "/v1/keys", ids: [], body }, options);
  }

  /**
   * List operator keys.
   *
   * Requires an operator key with `admin`.
   */
  listOperatorKeys(query?: Query<"list_operator_keys">, options?: RequestOptions): Pages<Answer<"list_operator_keys">> {
    return this.pages({ method: "GET", path: "/v1/keys", ids: [], query }, options);
  }

  /**
   * Revoke an operator key.
   *
   * Requires an operator key with `admin`.
   */
  deleteOperatorKey(key: string, options?: RequestOptions): Promise<Answer<"delete_operator_key">> {
    return this.send({ method: "DELETE", path: "/v1/keys/{key}", ids: [key], deletes: "key" }, options);
  }

  /**
   * Create a workspace key, which is returned only once.
   *
   * Requires an operator key with `admin`.
   */
  createWorkspaceKey(id: string, body: Body<"create_workspace_key">, options?: RequestOptions): Promise<Answer<"create_workspace_key">> {
    return this.send({ method: "POST", path: "/v1/workspaces/{id}/keys", ids: [id], body }, options);
  }

  /**
   * List a workspace's keys.
   *
   * Requires an operator key with `admin`.
   */
  listWorkspaceKeys(id: string, query?: Query<"list_workspace_keys">, options?: RequestOptions): Pages<Answer<"list_workspace_keys">> {
    return this.pages({ method: "GET", path: "/v1/workspaces/{id}/keys", ids: [id], query }, options);
  }

  /**
   * Revoke a workspace key.
   *
   * Requires an operator key with `admin`.
   */
  deleteWorkspaceKey(id: string, key: string, options?: RequestOptions): Promise<Answer<"delete_workspace_key">> {
    return this.send({ method: "DELETE", path: "/v1/workspaces/{id}/keys/{key}", ids: [id, key], deletes: "key" }, options);
  }

  /**
   * Create a short-lived token for the operator console.
   *
   * The token becomes invalid when the key that created it does. It cannot publish, create keys or tokens, or change
   * workspaces and members. Its access to a workspace is recorded in that workspace's audit log.
   *
   * Requires an operator key with `admin`, `support` or `event_types:write`.
   */
  createOperatorToken(body?: Body<"create_operator_token">, options?: RequestOptions): Promise<Answer<"create_operator_token">> {
    return this.send({ method: "POST", path: "/v1/operator-tokens", ids: [], body }, options);
  }

  /**
   * List the failing or the disabled endpoints of all workspaces.
   *
   * Requires an operator key or token with `support` or `admin`.
   */
  listTroubledEndpoints(query?: Query<"list_troubled_endpoints">, options?: RequestOptions): Pages<Answer<"list_troubled_endpoints">> {
    return this.pages({ method: "GET", path: "/v1/endpoints", ids: [], query }, options);
  }

  /**
   * Cancel the delivery of events.
   *
   * The cancellation takes effect within 5 seconds. After that, no retry, backlog, recovery or replay sends the
   * events. Completed deliveries are not affected.
   *
   * Requires an operator key or token with `admin`.
   */
  createCancellation(body?: Body<"create_cancellation">, options?: RequestOptions): Promise<Answer<"create_cancellation">> {
    return this.send({ method: "POST", path: "/v1/cancellations", ids: [], body }, options);
  }

  /**
   * List cancellations.
   *
   * Requires an operator key or token with `admin`.
   */
  listCancellations(query?: Query<"list_cancellations">, options?: RequestOptions): Pages<Answer<"list_cancellations">> {
    return this.pages({ method: "GET", path: "/v1/cancellations", ids: [], query }, options);
  }

  /**
   * Read a cancellation.
   *
   * Requires an operator key or token with `admin`.
   */
  getCancellation(id: string, options?: RequestOptions): Promise<Answer<"get_cancellation">> {
    return this.send({ method: "GET", path: "/v1/cancellations/{id}", ids: [id] }, options);
  }

  /**
   * Delete a cancellation.
   *
   * A recovery can then send its events. Events whose attempt was not yet due are sent automatically.
   *
   * Requires an operator key or token with `admin`.
   */
  deleteCancellation(id: string, options?: RequestOptions): Promise<Answer<"delete_cancellation">> {
    return this.send({ method: "DELETE", path: "/v1/cancellations/{id}", ids: [id], deletes: "cancellation" }, options);
  }

  /**
   * List dead letters.
   *
   * The messages stay in the dead-letter queue. SQS has no pagination, so the response has up to `limit` messages,
   * newest first, truncated to fit 6 MB.
   *
   * Requires an operator key or token with `admin`.
   */
  listDeadLetters(query?: Query<"list_dead_letters">, options?: RequestOptions): Promise<Answer<"list_dead_letters">> {
    return this.send({ method: "GET", path: "/v1/dead-letters", ids: [], query }, options);
  }

  /**
   * Redrive dead letters to their source queues.
   *
   * Messages that failed with an internal error are redriven automatically within five minutes. This route redrives
   * them immediately, and rejected events too. A call runs for at most 15 seconds. While `has_more` is true, call
   * again with the response's `before`, so that messages that are rejected again are not redriven twice.
   *
   * Requires an operator key or token with `admin`.
   */
  redriveDeadLetters(body?: Body<"redrive_dead_letters">, options?: RequestOptions): Promise<Answer<"redrive_dead_letters">> {
    return this.send({ method: "POST", path: "/v1/dead-letters/redrive", ids: [], body }, options);
  }

  /**
   * Discard a dead letter.
   *
   * The message is deleted from the dead-letter queue without being processed.
   *
   * Requires an operator key or token with `admin`.
   */
  discardDeadLetter(id: string, query?: Query<"discard_dead_letter">, options?: RequestOptions): Promise<Answer<"discard_dead_letter">> {
    return this.send({ method: "DELETE", path: "/v1/dead-letters/{id}", ids: [id], query, deletes: "dead_letter" }, options);
  }

  /**
   * Import event types, workspaces and endpoints.
   *
   * Each line is validated independently. The import is idempotent: an endpoint is matched by its `reference`, or else
   * by its URL. With the Secrets Manager key store, send fewer than 50 endpoints per second, which is that service's
   * quota for creating secrets.
   *
   * Requires an operator key with `admin`.
   */
  createImport(body: Body<"create_import">, options?: RequestOptions): Promise<Answer<"create_import">> {
    return this.send({ method: "POST", path: "/v1/imports", ids: [], body }, options);
  }

  /**
   * Migrate up to 40 keyrings to the configured key store.
   *
   * No secret changes, and the old copies are deleted a minute later. Call again while `has_more` is true,
   * at most once every two seconds, to stay within the quota of Secrets Manager.
   *
   * Requires an operator key with `admin`.
   */
  moveKeyrings(body?: Body<"move_keyrings">, options?: RequestOptions): Promise<Answer<"move_keyrings">> {
    return this.send({ method: "POST", path: "/v1/keyrings/move", ids: [], body }, options);
  }

  /**
   * Replace the root key of the sealed key store.
   *
   * Every sealed keyring is re-encrypted with the new key in the background. No signing secret changes.
   *
   * Requires an operator key with `admin`.
   */
  rotateRootKey(options?: RequestOptions): Promise<Answer<"rotate_root_key">> {
    return this.send({ method: "POST", path: "/v1/root-key/rotate", ids: [] }, options);
  }
}
