// An end-to-end scenario for Svix's Node library. The command-line argument is the library's major version.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const version = process.argv[2];
const { Svix, Webhook, MessageStatus } = await import(`svix-${version}`);
const isVersion1 = version === "1";
const [APP, TYPE] = [`node-${version}`, `node${version}.paid`];
const typesField = isVersion1 ? "filterTypes" : "eventTypes";
const SECRET = `whsec_${Buffer.alloc(75, "secret").toString("base64")}`;

const serverUrl = process.env.SERVER_URL;
const svix = new Svix(process.env.TOKEN, { serverUrl });
const requests = [];
const responseStatuses = [];
const receiver = createServer(async (request, response) => {
  requests.push({ headers: request.headers, body: await text(request) });
  response.writeHead(responseStatuses.shift() ?? 200).end("ok");
}).listen(0, "127.0.0.1");
await once(receiver, "listening");

async function waitUntil(condition) {
  let value;
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(100)) {
    value = await condition();
    if (value) return value;
  }
  assert.fail(`Condition not met within 60 s; last value: ${JSON.stringify(value)}.`);
}

/** Returns the id and payload of the next delivery, after verifying it with only the svix-* headers. */
async function waitForDelivery(secret) {
  const { headers: allHeaders, body } = await waitUntil(() => requests.shift());
  const headers = Object.fromEntries(Object.entries(allHeaders).filter(([name]) => name.startsWith("svix-")));
  new Webhook(secret).verify(body, headers);
  assert.throws(() => new Webhook(secret).verify(`${body} `, headers));
  assert.equal(allHeaders["x-tenant"], "seven");
  return [headers["svix-id"], JSON.parse(body)];
}

const getIds = (page) => page.data.map((item) => item.id);
const sendMessage = (payload, fields, options) => svix.message.create(APP, { eventType: TYPE, payload, ...fields }, options);
const waitForAttempts = (message, count) =>
  waitUntil(async () => {
    const { data } = await svix.messageAttempt.listByMsg(APP, message, { withContent: true });
    return data.length === count && data;
  });

// Setup
const schemas = { 1: { type: "object", examples: [{ amount: 0 }] } };
assert.deepEqual((await svix.eventType.create({ name: TYPE, description: "Paid", schemas })).schemas, schemas);
assert.ok((await svix.eventType.patch(TYPE, { deprecated: true })).deprecated);
assert.ok((await svix.eventType.list()).data.some((item) => item.name === TYPE));
const app = await svix.application.create({ name: "Acme", uid: APP });
assert.deepEqual(await svix.application.getOrCreate({ name: "Other", uid: APP }), app);
await assert.rejects(svix.application.create({ name: "Other", uid: APP }), { code: 409 });
const replaced = await svix.application[isVersion1 ? "update" : "upsert"](app.id, { name: "New", uid: APP });
assert.equal(replaced.name, "New");
assert.ok(getIds(await svix.application.list()).includes(app.id));

const url = `http://127.0.0.1:${receiver.address().port}/hook`;
const endpoint = await svix.endpoint.create(APP, { url, uid: "main", secret: SECRET, [typesField]: [TYPE] });
assert.deepEqual(endpoint[typesField], [TYPE]);
assert.equal((await svix.endpoint.patch(APP, "main", { description: "Main" })).description, "Main");
await svix.endpoint.patchHeaders(APP, "main", { headers: { "X-Tenant": "seven" } });
assert.deepEqual((await svix.endpoint.getHeaders(APP, "main")).sensitive, ["X-Tenant"]);
assert.deepEqual(getIds(await svix.endpoint.list(APP)), [endpoint.id]);
assert.equal((await svix.endpoint.getSecret(APP, "main")).key, SECRET);

// Sending
const sendFirst = () => sendMessage({ amount: 1, who: "Zoë" }, { eventId: "first" }, { idempotencyKey: "once" });
const first = await sendFirst();
assert.equal((await sendFirst()).id, first.id);
assert.deepEqual(await waitForDelivery(SECRET), [first.id, { amount: 1, who: "Zoë" }]);
await assert.rejects(sendMessage({}, { eventId: "first" }), { code: 409 });
await assert.rejects(sendMessage({}, { tags: ["unsupported"] }), { code: 422 });
const [attempt] = await waitForAttempts("first", 1);
assert.deepEqual([attempt.status, attempt.response, attempt.endpointId], [MessageStatus.Success, "ok", endpoint.id]);
assert.deepEqual(await svix.messageAttempt.get(APP, first.id, attempt.id), attempt);
assert.deepEqual(getIds(await svix.messageAttempt.listAttemptedDestinations(APP, first.id)), [endpoint.id]);

// Failing and recovering
responseStatuses.push(500);
const second = await sendMessage({ amount: 2 });
assert.equal((await waitForDelivery(SECRET))[0], second.id);
assert.equal((await waitForAttempts(second.id, 1))[0].responseStatusCode, 500);
const failed = await svix.messageAttempt.listAttemptedMessages(APP, "main", { status: MessageStatus.Fail });
assert.deepEqual(getIds(failed), [second.id]);
await svix.endpoint.recover(APP, "main", { since: new Date(Date.now() - 3_600_000) });
assert.deepEqual(await waitForDelivery(SECRET), [second.id, { amount: 2 }]);
await waitForAttempts(second.id, 2);
const stats = await svix.endpoint.getStats(APP, "main");
assert.deepEqual([stats.success, stats.fail], [2, 1]);
assert.equal((await svix.messageAttempt.listByEndpoint(APP, "main")).data.length, 3);

// Secret rotation, resending and example events
await svix.endpoint.rotateSecret(APP, "main", {});
const rotated = (await svix.endpoint.getSecret(APP, "main")).key;
assert.notEqual(rotated, SECRET);
await svix.messageAttempt.resend(APP, "first", "main");
assert.equal((await waitForDelivery(SECRET))[0], first.id);
const example = await svix.endpoint.sendExample(APP, "main", { eventType: TYPE });
assert.deepEqual(await waitForDelivery(rotated), [example.id, { amount: 0 }]);

// Listing and cleanup
const page = await svix.message.list(APP, { limit: 1, eventTypes: [TYPE] });
const rest = await svix.message.list(APP, { limit: 1, iterator: page.iterator });
assert.deepEqual([getIds(page), getIds(rest), page.done, rest.done], [[second.id], [first.id], false, true]);
await svix.messageAttempt.expungeContent(APP, first.id, attempt.id);
await svix.message.expungeContent(APP, first.id);
assert.deepEqual((await svix.message.get(APP, "first", { withContent: true })).payload, { expired: true });
const portal = await svix.authentication.appPortalAccess(APP, {});
assert.ok(portal.url.startsWith(`${serverUrl}/console/`));
await new Svix(portal.token, { serverUrl }).authentication.logout();
await svix.endpoint.delete(APP, "main");
await svix.eventType.delete(TYPE);
await svix.application.delete(APP);
await assert.rejects(svix.application.get(APP), { code: 404 });
assert.deepEqual(requests, []);
receiver.close();
receiver.closeAllConnections();
console.log("The end.");
