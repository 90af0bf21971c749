// Runs against `pombo dev`, whose address and admin key are in POMBO_URL and POMBO_KEY.

import assert from "node:assert/strict";
import { on, once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { Pombo, RawJson, verify } from "pombo";

test("from a new workspace to verified deliveries, and their log", async (t) => {
  const receiver = createServer().listen(0, "127.0.0.1");
  await once(receiver, "listening");
  t.after(() => receiver.close().closeAllConnections());
  const incomingRequests = on(receiver, "request");
  async function receiveVerifiedBody(secret: string | null) {
    const [request, response] = (await incomingRequests.next()).value ?? [];
    const body = await buffer(request);
    response.end();
    return verify<string>(body, request.headers, secret ?? "", { parse: String });
  }

  const admin = new Pombo();
  await admin.putWorkspace("ts@example.com", { name: "TypeScript" });
  const key = await admin.createWorkspaceKey("ts@example.com", {
    name: "Scenario",
    scopes: ["webhooks:read", "webhooks:write"],
  });
  const customer = new Pombo({ key: key.key });
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
  const webhook = await customer.createWebhook({ url, event_types: ["email.sent"] });
  await assert.rejects(customer.createWebhook({ url: "ftp://a" }), { name: "ValidationError", param: "url" });

  const data = '{"n": 9007199254740993}';
  const event = { workspace: "ts@example.com", type: "email.sent", data: new RawJson(data) };
  await admin.publish(event);
  assert.ok((await receiveVerifiedBody(webhook.signing_secret)).endsWith(`"data":${data}}`));
  await assert.rejects(customer.publish(event), { name: "PermissionDeniedError" });

  let responseCount = 0;
  const lossyClient = new Pombo({
    fetch: async (target, init) => {
      const response = await fetch(target, init);
      if (responseCount++ === 0) throw new Error("lost");
      return response;
    },
  });
  assert.equal((await lossyClient.publish({ ...event, type: "email.opened" })).repeated, true);
  const events = await customer.listEvents({ limit: 1, since: new Date(Date.now() - 3_600_000) }).all();
  assert.deepEqual(
    events.map(({ type }) => type),
    ["email.opened", "email.sent"],
  );

  const rotated = await customer.rotateSecret(webhook.id, { signing: "ed25519" });
  const [testResult] = await Promise.all([customer.testWebhook(webhook.id), receiveVerifiedBody(rotated.public_key)]);
  assert.equal(testResult.delivery.status, "delivered");
  const log = await admin.forWorkspace("ts@example.com").listWorkspaceDeliveries({ endpoint_ids: [webhook.id] });
  assert.equal(log.data[0]?.event_type, "webhook.test");

  const staleVersion = { ifVersion: webhook.version };
  await assert.rejects(customer.updateWebhook(webhook.id, { enabled: false }, staleVersion), {
    code: "version_conflict",
  });
  assert.deepEqual(await customer.deleteWebhook(webhook.id), { object: "webhook", id: webhook.id, deleted: true });
  responseCount = 0;
  const deleted = await lossyClient.deleteWorkspaceKey("ts@example.com", key.id);
  assert.deepEqual(deleted, { object: "key", id: key.id, deleted: true });
});
