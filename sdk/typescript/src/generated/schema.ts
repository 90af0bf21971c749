// Generated from docs/openapi.json by `make openapi`. Do not edit.

export interface paths {
    "/v1/me": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read the credential's identity and permissions
         * @description Requires any credential.
         */
        get: operations["get_identity"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/workspaces/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a workspace
         * @description Requires an operator key or token with `support` or `admin`.
         */
        get: operations["get_workspace"];
        /**
         * Create or update a workspace
         * @description An omitted field is unchanged.
         *
         *     Requires an operator key with `admin`.
         */
        put: operations["put_workspace"];
        post?: never;
        /**
         * Delete a workspace
         * @description Its credentials are revoked and its deliveries stop immediately. Its data is erased in the background.
         *
         *     Requires an operator key with `admin`.
         */
        delete: operations["delete_workspace"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/workspaces": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List or search workspaces
         * @description Requires an operator key or token with `support` or `admin`.
         */
        get: operations["list_workspaces"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/event-types/{type}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read an event type, even if it is archived
         * @description Requires an operator key, or `webhooks:read`.
         */
        get: operations["get_event_type"];
        /**
         * Create or replace an event type
         * @description A new type can be published and subscribed to immediately. Other changes take effect within 5 seconds.
         *     An omitted field takes its value from the catalogue in the settings, or else its default.
         *     An archived type is restored.
         *
         *     Requires an operator key with `event_types:write` or `admin`.
         */
        put: operations["put_event_type"];
        post?: never;
        /**
         * Archive an event type
         * @description Within 5 seconds it can no longer be published or newly subscribed to. Its existing events are still delivered
         *     and remain readable.
         *
         *     Requires an operator key with `event_types:write` or `admin`.
         */
        delete: operations["delete_event_type"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/event-types": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List event types
         * @description The types defined in the settings come first, followed by the others sorted by name.
         *
         *     Requires an operator key, or `webhooks:read`.
         */
        get: operations["list_event_types"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the workspace's events
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["list_events"];
        put?: never;
        /**
         * Publish an event
         * @description A repeated request with the same idempotency key, within 24 hours, returns the same id with `repeated` true.
         *
         *     Requires an operator key with `events:publish` or `admin`.
         */
        post: operations["publish"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/events/batch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Publish up to 100 events
         * @description The response has an id or an error for each event, in request order.
         *
         *     Requires an operator key with `events:publish` or `admin`.
         */
        post: operations["publish_batch"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List endpoints
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["list_webhooks"];
        put?: never;
        /**
         * Register an endpoint
         * @description Its signing secret is returned only in this response.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        post: operations["create_webhook"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the event types that an endpoint can subscribe to
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["get_catalogue"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read an endpoint
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["get_webhook"];
        put?: never;
        post?: never;
        /**
         * Delete an endpoint, with its secrets and its attempts
         * @description Requires `webhooks:write`. A member must also be an owner.
         */
        delete: operations["delete_webhook"];
        options?: never;
        head?: never;
        /**
         * Update, enable or disable an endpoint
         * @description An omitted field is unchanged, and null clears a field. Enabling resets the failure count.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        patch: operations["update_webhook"];
        trace?: never;
    };
    "/v1/webhooks/{id}/rotate-secret": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Replace an endpoint's signing secret
         * @description During the grace period, requests are signed with both secrets. At most two are active: another rotation removes
         *     the oldest.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        post: operations["rotate_secret"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/regenerate-secret": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Replace an endpoint's signing secret
         * @description During the grace period, requests are signed with both secrets. At most two are active: another rotation removes
         *     the oldest.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        post: operations["rotate_secret_alias"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/destinations": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the available endpoint types, and the principal that a role in your AWS account must trust
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["get_destinations"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Preview a template and a filter on an event
         * @description Nothing is saved or sent.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        post: operations["preview_webhook"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/messages": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Fetch a pull endpoint's messages, oldest first
         * @description Each message is signed like a delivery, with the current time, and is returned until it is acknowledged. Tests and
         *     replays come first. While the endpoint is paused or disabled, only tests and replays are returned.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        get: operations["list_messages"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/messages/ack": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Acknowledge messages, which are then logged as delivered
         * @description The request is idempotent.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        post: operations["acknowledge_messages"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/deliveries": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the attempts of all endpoints
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["list_workspace_deliveries"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/deliveries": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List an endpoint's attempts
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["list_deliveries"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/deliveries/{delivery}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read an attempt, with its payload, the receiver's response, and the event's latest 200 attempts
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["get_delivery"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/test": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Send a test event, and return the result
         * @description This makes one attempt, even to a disabled endpoint, and a failure cannot disable the endpoint.
         *     An example is sent regardless of the endpoint's subscriptions, with the header `X-<Brand>-Test: true`.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        post: operations["test_webhook"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/deliveries/{delivery}/replay": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Replay an attempt's event, and return the result
         * @description This makes one attempt, with a new idempotency key, so that the receiver processes the event again.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        post: operations["replay_delivery"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/blocking": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the events that block other events at an ordered endpoint
         * @description The list has one event for each blocked ordering key, in no particular order.
         *
         *     Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["list_blocking_events"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/blocking/{event}/skip": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Skip an event, which unblocks the later events with its ordering key
         * @description Its next attempt is logged as `event_skipped` and not sent. A recovery can still send it.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        post: operations["skip_blocking_event"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/recover": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Start a recovery, which sends an endpoint the undelivered events of a time range
         * @description Events keep their ids, and delivered events are skipped. An event with a pending retry is sent now instead.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        post: operations["recover"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/recoveries": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List an endpoint's recoveries
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["list_recoveries"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/recoveries/{recovery}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a recovery's progress
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["get_recovery"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/recoveries/{recovery}/stop": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Stop a recovery
         * @description The events that it has already queued, at most 500, are still sent. A finished recovery is not changed.
         *
         *     Requires `webhooks:write`. A member must also be an owner.
         */
        post: operations["stop_recovery"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/events/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read an event, with its delivery status at each endpoint
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["get_event"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/events/{id}/data": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /**
         * Cancel an event, and erase its data and the receivers' responses
         * @description Its attempts stay in the log. This cannot be undone.
         *
         *     Requires an operator key or token with `admin`.
         */
        delete: operations["erase_event_data"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/activity": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the audit log of all endpoints, including deleted ones
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["list_workspace_activity"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/activity": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List an endpoint's audit log
         * @description Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["list_activity"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/stats": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Count attempts over time, by event type and by status code
         * @description The median duration is estimated from a histogram, and is accurate to 5% or one millisecond.
         *
         *     Requires `webhooks:read`, or an operator key or token with `support`.
         */
        get: operations["get_stats"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/workspaces/{id}/members/{member}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a member
         * @description Requires an operator key with `admin`.
         */
        get: operations["get_member"];
        /**
         * Add or replace a member
         * @description Requires an operator key with `admin`.
         */
        put: operations["put_member"];
        post?: never;
        /**
         * Remove a member, which invalidates their tokens
         * @description Requires an operator key with `admin`.
         */
        delete: operations["delete_member"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/workspaces/{id}/members": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List a workspace's members
         * @description Requires an operator key with `admin`.
         */
        get: operations["list_members"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/workspaces/{id}/members/{member}/tokens": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Create a short-lived token and a console link for a member
         * @description Requires an operator key with `admin`.
         */
        post: operations["create_token"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/keys": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List operator keys
         * @description Requires an operator key with `admin`.
         */
        get: operations["list_operator_keys"];
        put?: never;
        /**
         * Create an operator key, which is returned only once
         * @description Requires an operator key with `admin`.
         */
        post: operations["create_operator_key"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/keys/{key}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /**
         * Revoke an operator key
         * @description Requires an operator key with `admin`.
         */
        delete: operations["delete_operator_key"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/workspaces/{id}/keys": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List a workspace's keys
         * @description Requires an operator key with `admin`.
         */
        get: operations["list_workspace_keys"];
        put?: never;
        /**
         * Create a workspace key, which is returned only once
         * @description Requires an operator key with `admin`.
         */
        post: operations["create_workspace_key"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/workspaces/{id}/keys/{key}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /**
         * Revoke a workspace key
         * @description Requires an operator key with `admin`.
         */
        delete: operations["delete_workspace_key"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/operator-tokens": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Create a short-lived token for the operator console
         * @description The token becomes invalid when the key that created it does. It cannot publish, create keys or tokens, or change
         *     workspaces and members. Its access to a workspace is recorded in that workspace's audit log.
         *
         *     Requires an operator key with `admin`, `support` or `event_types:write`.
         */
        post: operations["create_operator_token"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/endpoints": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the failing or the disabled endpoints of all workspaces
         * @description Requires an operator key or token with `support` or `admin`.
         */
        get: operations["list_troubled_endpoints"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/cancellations": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List cancellations
         * @description Requires an operator key or token with `admin`.
         */
        get: operations["list_cancellations"];
        put?: never;
        /**
         * Cancel the delivery of events
         * @description The cancellation takes effect within 5 seconds. After that, no retry, backlog, recovery or replay sends the
         *     events. Completed deliveries are not affected.
         *
         *     Requires an operator key or token with `admin`.
         */
        post: operations["create_cancellation"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/cancellations/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a cancellation
         * @description Requires an operator key or token with `admin`.
         */
        get: operations["get_cancellation"];
        put?: never;
        post?: never;
        /**
         * Delete a cancellation
         * @description A recovery can then send its events. Events whose attempt was not yet due are sent automatically.
         *
         *     Requires an operator key or token with `admin`.
         */
        delete: operations["delete_cancellation"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/dead-letters": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List dead letters
         * @description The messages stay in the dead-letter queue. SQS has no pagination, so the response has up to `limit` messages,
         *     newest first, truncated to fit 6 MB.
         *
         *     Requires an operator key or token with `admin`.
         */
        get: operations["list_dead_letters"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/dead-letters/redrive": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Redrive dead letters to their source queues
         * @description Messages that failed with an internal error are redriven automatically within five minutes. This route redrives
         *     them immediately, and rejected events too. A call runs for at most 15 seconds. While `has_more` is true, call
         *     again with the response's `before`, so that messages that are rejected again are not redriven twice.
         *
         *     Requires an operator key or token with `admin`.
         */
        post: operations["redrive_dead_letters"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/dead-letters/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /**
         * Discard a dead letter
         * @description The message is deleted from the dead-letter queue without being processed.
         *
         *     Requires an operator key or token with `admin`.
         */
        delete: operations["discard_dead_letter"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/imports": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Import event types, workspaces and endpoints
         * @description Each line is validated independently. The import is idempotent: an endpoint is matched by its `reference`, or else
         *     by its URL. With the Secrets Manager key store, send fewer than 50 endpoints per second, which is that service's
         *     quota for creating secrets.
         *
         *     Requires an operator key with `admin`.
         */
        post: operations["create_import"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/keyrings/move": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Migrate up to 40 keyrings to the configured key store
         * @description No secret changes, and the old copies are deleted a minute later. Call again while `has_more` is true,
         *     at most once every two seconds, to stay within the quota of Secrets Manager.
         *
         *     Requires an operator key with `admin`.
         */
        post: operations["move_keyrings"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/root-key/rotate": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Replace the root key of the sealed key store
         * @description Every sealed keyring is re-encrypted with the new key in the background. No signing secret changes.
         *
         *     Requires an operator key with `admin`.
         */
        post: operations["rotate_root_key"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /**
         * Acknowledgement
         * @description `acknowledged` omits ids that were not in the inbox, such as those already acknowledged.
         */
        Acknowledgement: {
            /** @enum {unknown} */
            object: "acknowledgement";
            acknowledged: string[];
        };
        /** AcknowledgementBody */
        AcknowledgementBody: {
            /**
             * Ids
             * @description The ids of up to 100 messages.
             */
            ids: string[];
        };
        /**
         * Activity
         * @description An audit log entry. Type `visited` records that an operator accessed the workspace, and has no endpoint.
         */
        Activity: {
            /** @enum {unknown} */
            object: "webhook_event";
            id: string;
            endpoint_id: string | null;
            endpoint_label: string | null;
            /** @enum {unknown} */
            type: "auto_disabled" | "cancellation_deleted" | "certificate_expiring" | "created" | "disabled" | "enabled" | "event_erased" | "event_skipped" | "events_cancelled" | "paused" | "recovery_stopped" | "removed" | "replayed" | "resumed" | "secret_read" | "secret_rotated" | "tested" | "updated" | "visited" | "warned";
            actor: components["schemas"]["Actor"];
            detail: components["schemas"]["ActivityDetail"];
            created_at: string;
        };
        /** ActivityDetail */
        ActivityDetail: {
            /** @default null */
            url?: string | null;
            /** @default null */
            previous_url?: string | null;
            /** @default null */
            event_types?: string[] | null;
            /** @default null */
            changed?: string[] | null;
            /** @default null */
            reason?: string | null;
            /** @default null */
            previous_secret_expires_at?: string | null;
            /** @default null */
            delivery_id?: string | null;
            /** @default null */
            replay_of?: string | null;
            /** @default null */
            event_id?: string | null;
            /** @default null */
            event_type?: string | null;
            /** @default null */
            status?: ("delivered" | "failed") | null;
            /** @default null */
            response_code?: number | null;
            /** @default null */
            recovery_id?: string | null;
            /** @default null */
            since?: string | null;
            /** @default null */
            until?: string | null;
        };
        /** Actor */
        Actor: {
            /** @enum {unknown} */
            type: "member" | "operator_key" | "system" | "workspace_key";
            id: string;
            label: string;
        };
        /** BasicAuth */
        BasicAuth: {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "basic";
            /**
             * Username
             * @description Must not contain a colon.
             */
            username: string;
            /** Password */
            password: string;
        };
        /** Batch */
        Batch: {
            /** @enum {unknown} */
            object: "batch";
            data: components["schemas"]["BatchEntry"][];
        };
        /** BatchBody */
        BatchBody: {
            /**
             * Events
             * @description The events to publish. Each is validated independently.
             */
            events: {
                /**
                 * Workspace
                 * @example acme
                 */
                workspace: string;
                /**
                 * Type
                 * @example email.sent
                 */
                type: string;
                /**
                 * Data
                 * @description Any JSON value of up to 256 KiB and 100 nesting levels. It is delivered unchanged.
                 * @example {
                 *       "id": 1
                 *     }
                 */
                data: unknown;
                /**
                 * Idempotency Key
                 * @description The event's idempotency key. Equivalent to `Idempotency-Key` on `POST /v1/events`.
                 * @default null
                 */
                idempotency_key?: string | null;
                /**
                 * Reference
                 * @description Your own id for the event. Reusing it while the event is retained returns 409.
                 * @default null
                 */
                reference?: string | null;
                /**
                 * Channels
                 * @description Up to 10 labels. An endpoint that has `channels` receives the event only if one matches.
                 * @default null
                 */
                channels?: string[] | null;
                /**
                 * Ordering Key
                 * @description An ordered endpoint receives events with the same key in publish order.
                 * @default null
                 */
                ordering_key?: string | null;
                /**
                 * Deliver At
                 * @description The earliest delivery time, at most 30 days in the future.
                 * @default null
                 */
                deliver_at?: string | Date | null;
            }[];
        };
        /**
         * BatchEntry
         * @description One event of a batch: its `id` if accepted, else its `error`.
         */
        BatchEntry: {
            /** @default null */
            id?: string | null;
            /** @default null */
            type?: string | null;
            /** @default null */
            timestamp?: string | null;
            /** @default null */
            error?: components["schemas"]["Problem"] | null;
            /** @default null */
            repeated?: boolean | null;
        };
        /** BearerAuth */
        BearerAuth: {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "bearer";
            /** Token */
            token: string;
        };
        /**
         * BlockingEvent
         * @description An event that blocks later events with the same `ordering_key`. `id` is the event id.
         *
         *     `waiting` counts the blocked events, up to 100. `attempt` is the number of the attempt due at `next_attempt_at`.
         */
        BlockingEvent: {
            /** @enum {unknown} */
            object: "blocking_event";
            id: string;
            endpoint_id: string;
            event_type: string;
            ordering_key: string | null;
            waiting: number;
            attempt: number;
            next_attempt_at: string;
        };
        /** Bucket */
        Bucket: {
            bucket: string;
            delivered: number;
            failed: number;
            /** @default 0 */
            not_sent?: number;
        };
        /**
         * Cancellation
         * @description Cancels the events in `event_ids`, or else those published from `since` to `until`. An empty list is no filter.
         *
         *     A dry run stores nothing and has the id `dry_run`. Only a dry run sets `count` and `workspace_count`: the number of
         *     retained events that would be cancelled, and of their workspaces. `count_complete` is false if counting timed out.
         */
        Cancellation: {
            /** @enum {unknown} */
            object: "cancellation";
            id: string;
            event_ids: string[];
            since: string | null;
            until: string | null;
            types: string[];
            workspaces: string[];
            actor: components["schemas"]["Actor"];
            created_at: string;
            /** @default false */
            dry_run?: boolean;
            /** @default null */
            count?: number | null;
            /** @default null */
            workspace_count?: number | null;
            /** @default null */
            count_complete?: boolean | null;
        };
        /** CancellationBody */
        CancellationBody: {
            /**
             * Event Ids
             * @description The events to cancel. Send either this or `since`.
             * @default null
             */
            event_ids?: string[] | null;
            /**
             * Since
             * @description The start of the publish time range, inclusive.
             * @default null
             */
            since?: string | Date | null;
            /**
             * Until
             * @description The end of the range, exclusive. Defaults to now, and may be in the future.
             * @default null
             */
            until?: string | Date | null;
            /**
             * Types
             * @description Event types, or wildcards such as `invoice.*`. Defaults to all types.
             * @default null
             */
            types?: string[] | null;
            /**
             * Workspaces
             * @description Workspace ids. Defaults to all workspaces.
             * @default null
             */
            workspaces?: string[] | null;
            /**
             * Dry Run
             * @description If true, count the matching events without cancelling them.
             * @default false
             */
            dry_run?: boolean;
        };
        /** ClientCertificate */
        ClientCertificate: {
            /**
             * Certificate
             * @description The PEM certificate, followed by any intermediates.
             */
            certificate: string;
            /**
             * Key
             * @description The PEM private key, without a passphrase.
             */
            key: string;
            /**
             * Subject
             * @description Derived from `certificate`. Accepted so that a response can be resubmitted.
             * @default null
             */
            subject?: string | null;
            /**
             * Expires At
             * @description Derived from `certificate`. Accepted so that a response can be resubmitted.
             * @default null
             */
            expires_at?: string | null;
        };
        /** Count */
        Count: {
            id: string;
            count: number;
        };
        /** CreatedKey */
        CreatedKey: {
            /** @enum {unknown} */
            object: "key";
            id: string;
            name: string;
            scopes: string[];
            created_at: string;
            key: string;
        };
        /**
         * DeadLetter
         * @description `reason` says why the message was rejected. It is null if SQS moved the message after repeated failures.
         */
        DeadLetter: {
            /** @enum {unknown} */
            object: "dead_letter";
            id: string;
            queue: string;
            sent_at: string;
            reason: string | null;
            body: string;
        };
        /**
         * DeadLetters
         * @description `counts` is SQS's approximate message count for each queue, including messages that are not in `data`.
         */
        DeadLetters: {
            /** @enum {unknown} */
            object: "dead_letters";
            data: components["schemas"]["DeadLetter"][];
            counts: {
                [key: string]: number;
            };
        };
        /** Deleted */
        Deleted: {
            object: string;
            id: string;
            deleted: boolean;
        };
        /**
         * Delivery
         * @description A delivery attempt. `sent` is false if no request was sent. `url` is the URL that was requested.
         *
         *     The log is sorted and filtered, and statistics are counted, by `created_at`. It is the send time, or the due time if
         *     that is within 30 seconds of it. `sent_at` is the exact send time. `retry_pending` is true until the attempt
         *     scheduled for `next_attempt_at` has been made, unless the event is cancelled or erased.
         */
        Delivery: {
            /** @enum {unknown} */
            object: "webhook_delivery";
            id: string;
            endpoint_id: string;
            event_id: string;
            event_type: string;
            /** @enum {unknown} */
            trigger: "publish" | "recovery" | "replay" | "test";
            /** @enum {unknown} */
            status: "delivered" | "failed";
            sent: boolean;
            url: string | null;
            response_code: number | null;
            duration_ms: number;
            attempt: number;
            max_attempts: number;
            error: string | null;
            created_at: string;
            sent_at: string;
            next_attempt_at: string | null;
            retry_pending: boolean;
        };
        /**
         * DeliveryDetail
         * @description `attempts` lists all attempts to deliver this event to this endpoint, oldest first.
         */
        DeliveryDetail: {
            /** @enum {unknown} */
            object: "webhook_delivery";
            id: string;
            endpoint_id: string;
            event_id: string;
            event_type: string;
            /** @enum {unknown} */
            trigger: "publish" | "recovery" | "replay" | "test";
            /** @enum {unknown} */
            status: "delivered" | "failed";
            sent: boolean;
            url: string | null;
            response_code: number | null;
            duration_ms: number;
            attempt: number;
            max_attempts: number;
            error: string | null;
            created_at: string;
            sent_at: string;
            next_attempt_at: string | null;
            retry_pending: boolean;
            payload: unknown;
            response_body: string | null;
            response_truncated: boolean;
            redirect_location: string | null;
            attempts: components["schemas"]["Delivery"][];
            replay_refusal: components["schemas"]["Refusal"] | null;
        };
        /**
         * Destinations
         * @description The enabled endpoint types. The other fields configure your IAM role; null without `sqs` and `eventbridge`.
         */
        Destinations: {
            /** @enum {unknown} */
            object: "destinations";
            types: ("eventbridge" | "http" | "pull" | "sqs")[];
            external_id: string | null;
            principal: string | null;
            trust_policy: Record<string, unknown> | null;
        };
        /**
         * EndpointOutcome
         * @description `disabled`, `not_subscribed` and `filtered` say why the event was not queued when it was published.
         */
        EndpointOutcome: {
            endpoint_id: string;
            /** @enum {unknown} */
            outcome: "cancelled" | "delivered" | "disabled" | "failed" | "filtered" | "not_subscribed" | "paused" | "retrying" | "waiting";
        };
        /** ErrorAnswer */
        ErrorAnswer: {
            error: components["schemas"]["Problem"];
        };
        /** Event */
        Event: {
            /** @enum {unknown} */
            object: "event";
            id: string;
            type: string;
            timestamp: string;
            data: unknown;
            reference: string | null;
            channels: string[];
            ordering_key: string | null;
            deliver_at: string | null;
            erased: boolean;
        };
        /** EventBody */
        EventBody: {
            /**
             * Workspace
             * @example acme
             */
            workspace: string;
            /**
             * Type
             * @example email.sent
             */
            type: string;
            /**
             * Data
             * @description Any JSON value of up to 256 KiB and 100 nesting levels. It is delivered unchanged.
             * @example {
             *       "id": 1
             *     }
             */
            data: unknown;
            /**
             * Idempotency Key
             * @description The event's idempotency key. Equivalent to `Idempotency-Key` on `POST /v1/events`.
             * @default null
             */
            idempotency_key?: string | null;
            /**
             * Reference
             * @description Your own id for the event. Reusing it while the event is retained returns 409.
             * @default null
             */
            reference?: string | null;
            /**
             * Channels
             * @description Up to 10 labels. An endpoint that has `channels` receives the event only if one matches.
             * @default null
             */
            channels?: string[] | null;
            /**
             * Ordering Key
             * @description An ordered endpoint receives events with the same key in publish order.
             * @default null
             */
            ordering_key?: string | null;
            /**
             * Deliver At
             * @description The earliest delivery time, at most 30 days in the future.
             * @default null
             */
            deliver_at?: string | Date | null;
        };
        /**
         * EventCatalogue
         * @description `open` means that every well-formed type is accepted, listed or not.
         */
        EventCatalogue: {
            /** @enum {unknown} */
            object: "webhook_catalogue";
            id: string;
            events: components["schemas"]["EventType"][];
            open: boolean;
            max_endpoints: number;
        };
        /** EventDetail */
        EventDetail: {
            /** @enum {unknown} */
            object: "event";
            id: string;
            type: string;
            timestamp: string;
            data: unknown;
            reference: string | null;
            channels: string[];
            ordering_key: string | null;
            deliver_at: string | null;
            erased: boolean;
            endpoints: components["schemas"]["EndpointOutcome"][];
        };
        /**
         * EventType
         * @description An event type. `default` is true if a subscription to `*` includes it.
         *
         *     `has_schema` and `has_example` are set even in a list that omits `schema` and `example`. `updated_at` is null for a
         *     type defined only in the settings. `updated_by` is the id of the key that last changed the type, and is shown only
         *     to callers who may change it.
         */
        EventType: {
            id: string;
            label: string;
            /** @default  */
            description?: string;
            /** @default true */
            default?: boolean;
            /** @default null */
            schema?: Record<string, unknown> | null;
            /** @default null */
            example?: unknown;
            /** @default false */
            deprecated?: boolean;
            /** @default false */
            archived?: boolean;
            /** @default false */
            has_schema?: boolean;
            /** @default false */
            has_example?: boolean;
            /** @default null */
            updated_at?: string | null;
            /** @default null */
            updated_by?: string | null;
        };
        /** EventTypeBody */
        EventTypeBody: {
            /**
             * Label
             * @description A display name. Defaults to the type name.
             * @default
             */
            label?: string;
            /**
             * Description
             * @default
             */
            description?: string;
            /**
             * Default
             * @description If true, a subscription to `*` includes this type.
             * @default true
             */
            default?: boolean;
            /**
             * Deprecated
             * @description Marks the type as deprecated. It can still be published and subscribed to.
             * @default false
             */
            deprecated?: boolean;
            /**
             * Schema
             * @description A JSON Schema, which the `data` of every event must satisfy.
             * @default null
             */
            schema?: unknown;
            /**
             * Example
             * @description The `data` of a test send.
             * @default null
             */
            example?: unknown;
        };
        /** HeaderAuth */
        HeaderAuth: {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "header";
            /** Name */
            name: string;
            /** Value */
            value: string;
        };
        /**
         * Identity
         * @description The authenticated caller and its permissions.
         */
        Identity: {
            /** @enum {unknown} */
            object: "identity";
            id: string;
            actor: components["schemas"]["Actor"];
            workspace: components["schemas"]["Workspace"] | null;
            scopes: string[];
            can_read: boolean;
            can_write: boolean;
            expires_at: string | null;
            brand: string;
            environment: string;
            retention_days: number;
            signing_methods: ("ed25519" | "hmac")[];
            /** @default true */
            envelope?: boolean;
            /** @default false */
            text_secrets?: boolean;
            /** @default 64 */
            max_secret_bytes?: number;
        };
        /**
         * Import
         * @description The result of an import, or its prediction in a dry run. `key_store` stores the new endpoints' secrets.
         */
        Import: {
            /** @enum {unknown} */
            object: "import";
            dry_run: boolean;
            /** @enum {unknown} */
            key_store: "sealed" | "secrets-manager";
            event_types: components["schemas"]["ImportCounts"];
            workspaces: components["schemas"]["ImportCounts"];
            endpoints: components["schemas"]["ImportCounts"];
            remarks: components["schemas"]["ImportRemark"][];
        };
        /** ImportBody */
        ImportBody: {
            /**
             * Lines
             * @description Each line has either `event_type` and the fields of `PUT /v1/event-types/{type}`, or `workspace`, the fields of `PUT /v1/workspaces/{id}` and `endpoints`, a list of bodies for `POST /v1/webhooks`. A request can have up to 100 endpoints in total.
             */
            lines: unknown[];
            /**
             * Dry Run
             * @description If true, validate and count the lines without saving them.
             * @default false
             */
            dry_run?: boolean;
            /**
             * Update
             * @description Update existing resources that differ, instead of only reporting them.
             * @default false
             */
            update?: boolean;
            /**
             * Assumed Types
             * @description Event types that a dry run treats as existing, because earlier requests would create them.
             */
            assumed_types?: string[];
        };
        /**
         * ImportCounts
         * @description `existing` counts the items that already existed and were not changed.
         */
        ImportCounts: {
            /** @default 0 */
            created?: number;
            /** @default 0 */
            updated?: number;
            /** @default 0 */
            existing?: number;
            /** @default 0 */
            refused?: number;
        };
        /**
         * ImportRemark
         * @description An item that was not imported as given. `line` and `endpoint` are zero-based indexes into the request.
         */
        ImportRemark: {
            line: number;
            endpoint: number | null;
            code: string;
            message: string;
            param: string | null;
            refused: boolean;
        };
        /** Key */
        Key: {
            /** @enum {unknown} */
            object: "key";
            id: string;
            name: string;
            scopes: string[];
            created_at: string;
        };
        /**
         * KeyringMove
         * @description One step of a migration to `key_store`. In a dry run, `moved` counts the keyrings that would be migrated.
         */
        KeyringMove: {
            /** @enum {unknown} */
            object: "keyring_move";
            /** @enum {unknown} */
            key_store: "sealed" | "secrets-manager";
            moved: number;
            lost: components["schemas"]["LostKeyring"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** KeyringMoveBody */
        KeyringMoveBody: {
            /**
             * Cursor
             * @description The `next_cursor` of the previous response.
             * @default null
             */
            cursor?: string | null;
            /**
             * Dry Run
             * @description If true, count the keyrings without migrating them.
             * @default false
             */
            dry_run?: boolean;
        };
        /**
         * LostKeyring
         * @description An endpoint whose secrets are in neither key store.
         */
        LostKeyring: {
            workspace: string;
            endpoint_id: string;
        };
        /** Member */
        Member: {
            /** @enum {unknown} */
            object: "member";
            id: string;
            email: string;
            owner: boolean;
            scopes: ("webhooks:read" | "webhooks:write")[];
            created_at: string;
        };
        /** MemberBody */
        MemberBody: {
            /**
             * Email
             * @example name@example.com
             */
            email: string;
            /**
             * Owner
             * @default false
             */
            owner?: boolean;
            /**
             * Scopes
             * @default []
             */
            scopes?: ("webhooks:read" | "webhooks:write")[];
        };
        /**
         * Message
         * @description A message for a pull endpoint. Verify `headers` and `body` in the same way as an HTTP delivery.
         */
        Message: {
            /** @enum {unknown} */
            object: "message";
            id: string;
            event_id: string;
            event_type: string;
            headers: {
                [key: string]: string;
            };
            body: string;
            created_at: string;
        };
        /** NewWebhookBody */
        NewWebhookBody: {
            /**
             * Enabled
             * @description If false, no event is queued for the endpoint until it is enabled.
             * @default true
             */
            enabled?: boolean;
            /**
             * Signing
             * @default hmac
             * @enum {string}
             */
            signing?: "hmac" | "ed25519";
            /**
             * Signing Secret
             * @description Your own signing secret. If omitted, one is generated.
             * @default null
             */
            signing_secret?: string | null;
            /**
             * Type
             * @description The delivery method: `http` by default. It cannot be changed.
             * @default null
             */
            type?: ("http" | "pull" | "sqs" | "eventbridge") | null;
            /**
             * Url
             * @description The URL that events are posted to. Required for the type `http`.
             * @default null
             */
            url?: string | null;
            /**
             * Destination
             * @description For `sqs`: `queue_url` and `role_arn`. For `eventbridge`: `event_bus_arn` and `role_arn`. The response adds the `external_id` and the `principal` that the role must trust.
             * @default null
             */
            destination?: {
                [key: string]: string;
            } | null;
            /**
             * Description
             * @description A human-readable name.
             * @default null
             */
            description?: string | null;
            /**
             * Event Types
             * @description Types, families such as `invoice.*`, or `*` for the catalogue's default set. None means `*`.
             * @default null
             */
            event_types?: string[] | null;
            /**
             * Filter
             * @description An EventBridge pattern over the body. `{}` means no filter.
             * @default null
             */
            filter?: {
                [key: string]: unknown;
            } | null;
            /**
             * Template
             * @description The body to send instead: `slack`, `discord`, `teams`, or a JSON value of up to 16 KiB whose strings are Liquid templates over `id`, `type`, `timestamp` and `data`.
             * @default null
             */
            template?: unknown | null;
            /**
             * Rate Limit
             * @description Attempts per second.
             * @default null
             */
            rate_limit?: number | null;
            /**
             * Channels
             * @description Up to 10 labels. If set, the endpoint receives only events published with one of them.
             * @default null
             */
            channels?: string[] | null;
            /**
             * Reference
             * @description Your own id for the endpoint, unique in the workspace.
             * @default null
             */
            reference?: string | null;
            /**
             * Metadata
             * @description Up to 4 KiB of your own strings. They are not sent, and read-only users see them.
             * @default null
             */
            metadata?: {
                [key: string]: string;
            } | null;
            /**
             * Paused
             * @description While true, events are queued and use no attempts. They are sent when it is set to false.
             * @default null
             */
            paused?: boolean | null;
            /**
             * Ordered
             * @description An event waits until earlier events with its `ordering_key` are delivered or have failed.
             * @default null
             */
            ordered?: boolean | null;
            /**
             * Auth
             * @description How Pombo authenticates to the receiver. Kept secret.
             * @default null
             */
            auth?: (components["schemas"]["BasicAuth"] | components["schemas"]["BearerAuth"] | components["schemas"]["HeaderAuth"] | components["schemas"]["OAuth2Auth"]) | null;
            /**
             * Headers
             * @description Extra headers for every request. Their values are kept secret.
             * @default null
             */
            headers?: {
                [key: string]: string;
            } | null;
            /**
             * @description For mutual TLS. Kept secret: responses show its `subject` and `expires_at`.
             * @default null
             */
            client_certificate?: components["schemas"]["ClientCertificate"] | null;
        };
        /**
         * OAuth2Auth
         * @description Authenticates with an access token from the OAuth 2.0 client credentials grant.
         */
        OAuth2Auth: {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "oauth2";
            /** Token Url */
            token_url: string;
            /** Client Id */
            client_id: string;
            /** Client Secret */
            client_secret: string;
            /**
             * Scope
             * @description Space-separated scopes to request.
             * @default null
             */
            scope?: string | null;
            /**
             * Audience
             * @description The `audience` parameter, if the token server requires it.
             * @default null
             */
            audience?: string | null;
            /**
             * Credentials In
             * @description How the token request sends the client id and secret. Defaults to a Basic `header`.
             * @default null
             */
            credentials_in?: ("header" | "body") | null;
        };
        /** OperatorKeyBody */
        OperatorKeyBody: {
            /**
             * Name
             * @default
             */
            name?: string;
            /** Scopes */
            scopes: ("admin" | "events:publish" | "event_types:write" | "support")[];
        };
        /** OperatorTokenBody */
        OperatorTokenBody: {
            /**
             * Ttl Seconds
             * @description The token's lifetime in seconds.
             * @default 3600
             */
            ttl_seconds?: number;
            /**
             * Scopes
             * @description Defaults to the key's scopes, and cannot exceed them.
             * @default null
             */
            scopes?: ("admin" | "event_types:write" | "support")[] | null;
        };
        /** Page[Activity] */
        Page_Activity_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["Activity"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[BlockingEvent] */
        Page_BlockingEvent_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["BlockingEvent"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[Cancellation] */
        Page_Cancellation_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["Cancellation"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[Delivery] */
        Page_Delivery_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["Delivery"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[EventType] */
        Page_EventType_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["EventType"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[Event] */
        Page_Event_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["Event"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[Key] */
        Page_Key_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["Key"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[Member] */
        Page_Member_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["Member"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[Message] */
        Page_Message_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["Message"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[Recovery] */
        Page_Recovery_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["Recovery"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[Webhook] */
        Page_Webhook_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["Webhook"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[WorkspaceWebhook] */
        Page_WorkspaceWebhook_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["WorkspaceWebhook"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /** Page[Workspace] */
        Page_Workspace_: {
            /** @enum {unknown} */
            object: "list";
            data: components["schemas"]["Workspace"][];
            has_more: boolean;
            next_cursor: string | null;
        };
        /**
         * Preview
         * @description `body` is what would be sent for the event, and `matches` is true if the event matches the filter.
         */
        Preview: {
            /** @enum {unknown} */
            object: "webhook_preview";
            body: unknown;
            matches: boolean;
        };
        /** PreviewBody */
        PreviewBody: {
            /**
             * Template
             * @description The body to send instead: `slack`, `discord`, `teams`, or a JSON value of up to 16 KiB whose strings are Liquid templates over `id`, `type`, `timestamp` and `data`.
             * @default null
             */
            template?: unknown;
            /**
             * Filter
             * @description An EventBridge pattern over the body. `{}` means no filter.
             * @default null
             */
            filter?: {
                [key: string]: unknown;
            } | null;
            /**
             * Event Id
             * @description The id of the event to preview.
             * @default null
             */
            event_id?: string | null;
            /**
             * Event Type
             * @description Preview this event type's example instead of `event_id`.
             * @default null
             */
            event_type?: string | null;
        };
        /** Problem */
        Problem: {
            type: string;
            code: string;
            message: string;
            param: string | null;
            request_id: string;
        };
        /**
         * PublishedEvent
         * @description `repeated` is true if the idempotency key was already used, in which case this is the original event.
         */
        PublishedEvent: {
            /** @enum {unknown} */
            object: "event";
            id: string;
            workspace: string;
            type: string;
            timestamp: string;
            repeated: boolean;
        };
        /**
         * Recovery
         * @description `total` counts the events in the range. Of those `scanned` so far, some were `skipped` and the rest `queued`.
         *
         *     An event is skipped if it was `already_delivered` or does not match this endpoint. A queued event counts as
         *     `retrying` until it is `delivered` or `failed`; these three counts keep changing after the recovery has completed.
         *     `started_at` is null until the recovery starts. `progress` is the fraction of events processed, from 0 to 1.
         */
        Recovery: {
            /** @enum {unknown} */
            object: "webhook_recovery";
            id: string;
            endpoint_id: string;
            /** @enum {unknown} */
            status: "completed" | "running" | "stopped";
            since: string;
            until: string;
            progress: number;
            total: number | null;
            scanned: number;
            skipped: number;
            already_delivered: number;
            queued: number;
            delivered: number;
            failed: number;
            retrying: number;
            stopped_reason: string | null;
            created_at: string;
            started_at: string | null;
            finished_at: string | null;
        };
        /** RecoveryBody */
        RecoveryBody: {
            /**
             * Since
             * @description The start of the publish time range, inclusive. Defaults to the endpoint's creation time.
             * @default null
             */
            since?: string | Date | null;
            /**
             * Until
             * @description The end of the range, exclusive. Defaults to now.
             * @default null
             */
            until?: string | Date | null;
        };
        /**
         * Redrive
         * @description While `has_more` is true, call again with this `before`.
         */
        Redrive: {
            /** @enum {unknown} */
            object: "redrive";
            moved: number;
            has_more: boolean;
            before: string;
        };
        /** RedriveBody */
        RedriveBody: {
            /**
             * Queue
             * @description One of first, bulk, retry, slow, batched, chores, ingest. Defaults to all queues.
             * @default null
             */
            queue?: string | null;
            /**
             * Before
             * @description Redrive only messages from before this time. Defaults to now.
             * @default null
             */
            before?: string | Date | null;
        };
        /** Refusal */
        Refusal: {
            code: string;
            message: string;
        };
        /**
         * Replay
         * @description The result of a replay. `id` is the id of the new attempt.
         */
        Replay: {
            /** @enum {unknown} */
            object: "webhook_replay";
            id: string;
            endpoint_id: string;
            replay_of: string;
            event_id: string;
            event_type: string;
            delivery: components["schemas"]["Delivery"];
        };
        /**
         * RootKeyRotation
         * @description `id` is the Secrets Manager version of the new root key.
         */
        RootKeyRotation: {
            /** @enum {unknown} */
            object: "root_key_rotation";
            id: string;
        };
        /** RotationBody */
        RotationBody: {
            /**
             * Previous Secret Grace Hours
             * @description The number of hours for which the previous secret stays active.
             * @default 24
             */
            previous_secret_grace_hours?: number;
            /**
             * Signing Secret
             * @description The new secret. If omitted, one is generated.
             * @default null
             */
            signing_secret?: string | null;
            /**
             * Signing
             * @default null
             */
            signing?: ("hmac" | "ed25519") | null;
        };
        /**
         * Stats
         * @description `buckets` are sorted oldest first and include empty ones. `codes` counts requests; `none` means no response.
         */
        Stats: {
            /** @enum {unknown} */
            object: "webhook_stats";
            id: string;
            since: string;
            until: string;
            /** @enum {unknown} */
            grain: "day" | "hour" | "minute";
            endpoint_ids: string[];
            totals: components["schemas"]["Totals"];
            buckets: components["schemas"]["Bucket"][];
            events: components["schemas"]["Count"][];
            codes: components["schemas"]["Count"][];
        };
        /** TestBody */
        TestBody: {
            /**
             * Event Type
             * @description Send this type's example instead of webhook.test.
             * @default null
             */
            event_type?: string | null;
        };
        /**
         * TestSend
         * @description The result of a test delivery. `id` is the attempt id.
         */
        TestSend: {
            /** @enum {unknown} */
            object: "webhook_test";
            id: string;
            endpoint_id: string;
            event_id: string;
            delivery: components["schemas"]["Delivery"];
        };
        /** Token */
        Token: {
            /** @enum {unknown} */
            object: "token";
            id: string;
            token: string;
            console_url: string;
            expires_at: string;
        };
        /** TokenBody */
        TokenBody: {
            /**
             * Ttl Seconds
             * @description The token's lifetime in seconds.
             * @default 3600
             */
            ttl_seconds?: number;
        };
        /**
         * Totals
         * @description `attempts` is the sum of `delivered`, `failed` and `not_sent`, which counts attempts that sent no request.
         */
        Totals: {
            attempts: number;
            delivered: number;
            failed: number;
            median_duration_ms: number | null;
            /** @default 0 */
            not_sent?: number;
        };
        /**
         * Webhook
         * @description An endpoint. `version` increases with each change, and can be sent in `If-Match`.
         */
        Webhook: {
            /** @enum {unknown} */
            object: "webhook";
            id: string;
            /** @enum {unknown} */
            type: "eventbridge" | "http" | "pull" | "sqs";
            url: string | null;
            destination: {
                [key: string]: string;
            } | null;
            description: string | null;
            event_types: string[];
            enabled: boolean;
            disabled_by: ("system" | "user") | null;
            disabled_at: string | null;
            disabled_reason: string | null;
            consecutive_failures: number;
            failing_since: string | null;
            last_delivery_at: string | null;
            last_delivery_status: ("delivered" | "failed") | null;
            auth: {
                [key: string]: string;
            } | null;
            headers: {
                [key: string]: string;
            };
            client_certificate: {
                [key: string]: string;
            } | null;
            template: unknown;
            filter: Record<string, unknown> | null;
            rate_limit: number | null;
            channels: string[];
            reference: string | null;
            metadata: {
                [key: string]: string;
            };
            paused: boolean;
            ordered: boolean;
            /** @enum {unknown} */
            signing: "ed25519" | "hmac";
            public_key: string | null;
            previous_public_key: string | null;
            signing_secret_rotated_at: string | null;
            signing_secret_previous_expires_at: string | null;
            created_at: string;
            version: number;
        };
        /** WebhookChangeBody */
        WebhookChangeBody: {
            /** Enabled */
            enabled?: boolean;
            /**
             * Recover
             * @description If this request enables the endpoint, also start a recovery of the events that it missed.
             */
            recover?: boolean;
            /**
             * Signing
             * @description Must match the current signing method. Rotate the secret to change it.
             */
            signing?: ("hmac" | "ed25519") | null;
            /**
             * Type
             * @description The delivery method: `http` by default. It cannot be changed.
             */
            type?: ("http" | "pull" | "sqs" | "eventbridge") | null;
            /**
             * Url
             * @description The URL that events are posted to. Required for the type `http`.
             */
            url?: string | null;
            /**
             * Destination
             * @description For `sqs`: `queue_url` and `role_arn`. For `eventbridge`: `event_bus_arn` and `role_arn`. The response adds the `external_id` and the `principal` that the role must trust.
             */
            destination?: {
                [key: string]: string;
            } | null;
            /**
             * Description
             * @description A human-readable name.
             */
            description?: string | null;
            /**
             * Event Types
             * @description Types, families such as `invoice.*`, or `*` for the catalogue's default set. None means `*`.
             */
            event_types?: string[] | null;
            /**
             * Filter
             * @description An EventBridge pattern over the body. `{}` means no filter.
             */
            filter?: {
                [key: string]: unknown;
            } | null;
            /**
             * Template
             * @description The body to send instead: `slack`, `discord`, `teams`, or a JSON value of up to 16 KiB whose strings are Liquid templates over `id`, `type`, `timestamp` and `data`.
             */
            template?: unknown | null;
            /**
             * Rate Limit
             * @description Attempts per second.
             */
            rate_limit?: number | null;
            /**
             * Channels
             * @description Up to 10 labels. If set, the endpoint receives only events published with one of them.
             */
            channels?: string[] | null;
            /**
             * Reference
             * @description Your own id for the endpoint, unique in the workspace.
             */
            reference?: string | null;
            /**
             * Metadata
             * @description Up to 4 KiB of your own strings. They are not sent, and read-only users see them.
             */
            metadata?: {
                [key: string]: string;
            } | null;
            /**
             * Paused
             * @description While true, events are queued and use no attempts. They are sent when it is set to false.
             */
            paused?: boolean | null;
            /**
             * Ordered
             * @description An event waits until earlier events with its `ordering_key` are delivered or have failed.
             */
            ordered?: boolean | null;
            /**
             * Auth
             * @description How Pombo authenticates to the receiver. Kept secret.
             */
            auth?: (components["schemas"]["BasicAuth"] | components["schemas"]["BearerAuth"] | components["schemas"]["HeaderAuth"] | components["schemas"]["OAuth2Auth"]) | null;
            /**
             * Headers
             * @description Extra headers for every request. Their values are kept secret.
             */
            headers?: {
                [key: string]: string;
            } | null;
            /** @description For mutual TLS. Kept secret: responses show its `subject` and `expires_at`. */
            client_certificate?: components["schemas"]["ClientCertificate"] | null;
        };
        /**
         * WebhookWithSecret
         * @description An endpoint, as returned by creation or secret rotation. `signing_secret` is null for ed25519.
         */
        WebhookWithSecret: {
            /** @enum {unknown} */
            object: "webhook";
            id: string;
            /** @enum {unknown} */
            type: "eventbridge" | "http" | "pull" | "sqs";
            url: string | null;
            destination: {
                [key: string]: string;
            } | null;
            description: string | null;
            event_types: string[];
            enabled: boolean;
            disabled_by: ("system" | "user") | null;
            disabled_at: string | null;
            disabled_reason: string | null;
            consecutive_failures: number;
            failing_since: string | null;
            last_delivery_at: string | null;
            last_delivery_status: ("delivered" | "failed") | null;
            auth: {
                [key: string]: string;
            } | null;
            headers: {
                [key: string]: string;
            };
            client_certificate: {
                [key: string]: string;
            } | null;
            template: unknown;
            filter: Record<string, unknown> | null;
            rate_limit: number | null;
            channels: string[];
            reference: string | null;
            metadata: {
                [key: string]: string;
            };
            paused: boolean;
            ordered: boolean;
            /** @enum {unknown} */
            signing: "ed25519" | "hmac";
            public_key: string | null;
            previous_public_key: string | null;
            signing_secret_rotated_at: string | null;
            signing_secret_previous_expires_at: string | null;
            created_at: string;
            version: number;
            signing_secret: string | null;
            previous_secret_expires_at: string | null;
        };
        /**
         * Workspace
         * @description A workspace. `metadata` is empty unless the caller is an operator.
         */
        Workspace: {
            /** @enum {unknown} */
            object: "workspace";
            id: string;
            name: string;
            created_at: string;
            metadata: {
                [key: string]: string;
            };
        };
        /** WorkspaceBody */
        WorkspaceBody: {
            /**
             * Name
             * @default null
             */
            name?: string | null;
            /**
             * Metadata
             * @description Up to 4 KiB of string key-value pairs, visible only to operators. `{}` clears it.
             * @default null
             */
            metadata?: {
                [key: string]: string;
            } | null;
        };
        /** WorkspaceKeyBody */
        WorkspaceKeyBody: {
            /**
             * Name
             * @default
             */
            name?: string;
            /** Scopes */
            scopes: ("webhooks:read" | "webhooks:write")[];
        };
        /**
         * WorkspaceWebhook
         * @description An endpoint in a list over all workspaces. `workspace` is its workspace's id.
         */
        WorkspaceWebhook: {
            /** @enum {unknown} */
            object: "webhook";
            id: string;
            /** @enum {unknown} */
            type: "eventbridge" | "http" | "pull" | "sqs";
            url: string | null;
            destination: {
                [key: string]: string;
            } | null;
            description: string | null;
            event_types: string[];
            enabled: boolean;
            disabled_by: ("system" | "user") | null;
            disabled_at: string | null;
            disabled_reason: string | null;
            consecutive_failures: number;
            failing_since: string | null;
            last_delivery_at: string | null;
            last_delivery_status: ("delivered" | "failed") | null;
            auth: {
                [key: string]: string;
            } | null;
            headers: {
                [key: string]: string;
            };
            client_certificate: {
                [key: string]: string;
            } | null;
            template: unknown;
            filter: Record<string, unknown> | null;
            rate_limit: number | null;
            channels: string[];
            reference: string | null;
            metadata: {
                [key: string]: string;
            };
            paused: boolean;
            ordered: boolean;
            /** @enum {unknown} */
            signing: "ed25519" | "hmac";
            public_key: string | null;
            previous_public_key: string | null;
            signing_secret_rotated_at: string | null;
            signing_secret_previous_expires_at: string | null;
            created_at: string;
            version: number;
            workspace: string;
            workspace_name: string;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    get_identity: {
        parameters: {
            query?: never;
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Identity"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    get_workspace: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @example example */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Workspace"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    put_workspace: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @example example */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["WorkspaceBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Workspace"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    delete_workspace: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Deleted"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_workspaces: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
                search?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Workspace_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    get_event_type: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @example example.happened */
                type: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EventType"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    put_event_type: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @example example.happened */
                type: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /**
                 * @example {
                 *       "label": "Example",
                 *       "default": false,
                 *       "schema": {
                 *         "type": "object"
                 *       },
                 *       "example": {
                 *         "id": 1
                 *       }
                 *     }
                 */
                "application/json": components["schemas"]["EventTypeBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EventType"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    delete_event_type: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                type: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Deleted"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_event_types: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
                schemas?: boolean;
                archived?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_EventType_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_events: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
                since?: string | Date;
                until?: string | Date;
                event_type?: string;
                reference?: string;
            };
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Event_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    publish: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "workspace": "example",
                 *       "type": "email.received",
                 *       "data": {
                 *         "message_id": "0100019a4f2c7e10-5d1b8c3a-7f24-4e69-b0d5-2a6c9e81f347-000000",
                 *         "from": "Customer <customer@example.net>",
                 *         "subject": "Re: Your order has shipped",
                 *         "recipients": [
                 *           "orders@example.com"
                 *         ],
                 *         "occurred_at": "2027-03-01T12:00:00.000Z",
                 *         "internet_message_id": "<reply-1@example.net>",
                 *         "in_reply_to": "<order-1001@example.com>",
                 *         "references": [
                 *           "<order-1001@example.com>"
                 *         ],
                 *         "verdicts": {
                 *           "spam": "PASS",
                 *           "virus": "PASS",
                 *           "spf": "PASS",
                 *           "dkim": "PASS",
                 *           "dmarc": "PASS"
                 *         }
                 *       }
                 *     }
                 */
                "application/json": components["schemas"]["EventBody"];
            };
        };
        responses: {
            /** @description Success. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PublishedEvent"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    publish_batch: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "events": [
                 *         {
                 *           "workspace": "example",
                 *           "type": "email.received",
                 *           "data": {
                 *             "message_id": "0100019a4f2c7e10-5d1b8c3a-7f24-4e69-b0d5-2a6c9e81f347-000000",
                 *             "from": "Customer <customer@example.net>",
                 *             "subject": "Re: Your order has shipped",
                 *             "recipients": [
                 *               "orders@example.com"
                 *             ],
                 *             "occurred_at": "2027-03-01T12:00:00.000Z",
                 *             "internet_message_id": "<reply-1@example.net>",
                 *             "in_reply_to": "<order-1001@example.com>",
                 *             "references": [
                 *               "<order-1001@example.com>"
                 *             ],
                 *             "verdicts": {
                 *               "spam": "PASS",
                 *               "virus": "PASS",
                 *               "spf": "PASS",
                 *               "dkim": "PASS",
                 *               "dmarc": "PASS"
                 *             }
                 *           },
                 *           "idempotency_key": "order-1001"
                 *         }
                 *       ]
                 *     }
                 */
                "application/json": components["schemas"]["BatchBody"];
            };
        };
        responses: {
            /** @description Success. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Batch"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_webhooks: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
                reference?: string;
            };
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Webhook_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    create_webhook: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                /**
                 * @example {
                 *       "url": "https://example.com/webhooks",
                 *       "description": "Orders"
                 *     }
                 */
                "application/json": components["schemas"]["NewWebhookBody"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WebhookWithSecret"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    get_catalogue: {
        parameters: {
            query?: {
                schemas?: boolean;
            };
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EventCatalogue"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    get_webhook: {
        parameters: {
            query?: never;
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Webhook"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    delete_webhook: {
        parameters: {
            query?: never;
            header?: {
                /** @description The endpoint's expected `version`. A mismatch returns 409 `version_conflict`. */
                "If-Match"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Deleted"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    update_webhook: {
        parameters: {
            query?: never;
            header?: {
                /** @description The endpoint's expected `version`. A mismatch returns 409 `version_conflict`. */
                "If-Match"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /**
                 * @example {
                 *       "description": "Orders and refunds"
                 *     }
                 */
                "application/json": components["schemas"]["WebhookChangeBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Webhook"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    rotate_secret: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
                /** @description The endpoint's expected `version`. A mismatch returns 409 `version_conflict`. */
                "If-Match"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["RotationBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WebhookWithSecret"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    rotate_secret_alias: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
                /** @description The endpoint's expected `version`. A mismatch returns 409 `version_conflict`. */
                "If-Match"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["RotationBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WebhookWithSecret"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    get_destinations: {
        parameters: {
            query?: never;
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Destinations"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    preview_webhook: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                /**
                 * @example {
                 *       "template": {
                 *         "text": "{{ type }}: {{ data.message }}"
                 *       },
                 *       "event_type": "webhook.test"
                 *     }
                 */
                "application/json": components["schemas"]["PreviewBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Preview"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_messages: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
            };
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Message_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    acknowledge_messages: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["AcknowledgementBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Acknowledgement"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_workspace_deliveries: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
                since?: string | Date;
                until?: string | Date;
                event_type?: string;
                status?: "delivered" | "failed";
                event_id?: string;
                endpoint_ids?: string[];
            };
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Delivery_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_deliveries: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
                since?: string | Date;
                until?: string | Date;
                event_type?: string;
                status?: "delivered" | "failed";
                event_id?: string;
            };
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Delivery_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    get_delivery: {
        parameters: {
            query?: never;
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
                delivery: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DeliveryDetail"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    test_webhook: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["TestBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TestSend"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    replay_delivery: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
                delivery: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Replay"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_blocking_events: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
            };
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_BlockingEvent_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    skip_blocking_event: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
                event: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["BlockingEvent"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    recover: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["RecoveryBody"];
            };
        };
        responses: {
            /** @description Success. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Recovery"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_recoveries: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
            };
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Recovery_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    get_recovery: {
        parameters: {
            query?: never;
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
                recovery: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Recovery"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    stop_recovery: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
                recovery: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Recovery"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    get_event: {
        parameters: {
            query?: never;
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EventDetail"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    erase_event_data: {
        parameters: {
            query?: never;
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Deleted"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_workspace_activity: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
                since?: string | Date;
                until?: string | Date;
                endpoint_ids?: string[];
            };
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Activity_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_activity: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
                since?: string | Date;
                until?: string | Date;
            };
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Activity_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    get_stats: {
        parameters: {
            query?: {
                since?: string | Date;
                until?: string | Date;
                grain?: "minute" | "hour" | "day";
                endpoint_ids?: string[];
                time_zone?: string;
                offset_minutes?: number;
            };
            header?: {
                /** @description The id of the workspace that an operator's request applies to. */
                "X-Workspace"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Stats"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    get_member: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @example example */
                id: string;
                /** @example example-member */
                member: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Member"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    put_member: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @example example */
                id: string;
                /** @example example-member */
                member: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "email": "name@example.com",
                 *       "owner": true,
                 *       "scopes": [
                 *         "webhooks:read",
                 *         "webhooks:write"
                 *       ]
                 *     }
                 */
                "application/json": components["schemas"]["MemberBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Member"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    delete_member: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
                member: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Deleted"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_members: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path: {
                /** @example example */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Member_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    create_token: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path: {
                /** @example example */
                id: string;
                /** @example example-member */
                member: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["TokenBody"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Token"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_operator_keys: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Key_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    create_operator_key: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "name": "Backend",
                 *       "scopes": [
                 *         "events:publish"
                 *       ]
                 *     }
                 */
                "application/json": components["schemas"]["OperatorKeyBody"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CreatedKey"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    delete_operator_key: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Deleted"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_workspace_keys: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path: {
                /** @example example */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Key_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    create_workspace_key: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path: {
                /** @example example */
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "name": "Automation",
                 *       "scopes": [
                 *         "webhooks:read",
                 *         "webhooks:write"
                 *       ]
                 *     }
                 */
                "application/json": components["schemas"]["WorkspaceKeyBody"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CreatedKey"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    delete_workspace_key: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
                key: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Deleted"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    create_operator_token: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["OperatorTokenBody"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Token"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_troubled_endpoints: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
                health?: "failing" | "disabled";
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_WorkspaceWebhook_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_cancellations: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Cancellation_"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    create_cancellation: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["CancellationBody"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Cancellation"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    get_cancellation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Cancellation"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    delete_cancellation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Deleted"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    list_dead_letters: {
        parameters: {
            query?: {
                queue?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DeadLetters"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    redrive_dead_letters: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["RedriveBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Redrive"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    discard_dead_letter: {
        parameters: {
            query?: {
                queue?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Deleted"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    create_import: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["ImportBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Import"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    move_keyrings: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                /** @example {} */
                "application/json": components["schemas"]["KeyringMoveBody"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["KeyringMove"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
    rotate_root_key: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RootKeyRotation"];
                };
            };
            /** @description Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
            /** @description Server error. A 503 can be retried. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorAnswer"];
                };
            };
        };
    };
}
