import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type TestContext, test } from "node:test";
import { inspect } from "node:util";
import * as pombo from "pombo";

type Reply = (response: ServerResponse) => unknown;

const EVENT = { workspace: "acme", type: "email.sent", data: {} };
const dropConnection: Reply = (response) => response.destroy();
const neverRespond: Reply = () => undefined;
const truncateResponse: Reply = (response) =>
  response.writeHead(200, { "content-length": 99 }).write("{", () => dropConnection(response));

function replyWith(status: number, body: unknown = {}, headers = {}): Reply {
  return (response) => response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
}

function replyWithError(status: number, code = "some_code", headers = {}): Reply {
  return replyWith(status, { error: { code, message: "No.", param: "url", request_id: "req_1" } }, headers);
}

/** Starts a server that sends `replies` in order, and returns a client for it. The last one repeats. */
async function startServer(t: TestContext, replies: Reply[], options: pombo.ClientOptions = {}) {
  const requests: { url: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const delays: number[] = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url ?? "", headers: request.headers, body: await text(request) });
    (replies[requests.length - 1] ?? replies.at(-1))?.(response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = new pombo.Pombo({ url, key: "the-key", sleep: async (ms) => delays.push(ms), ...options });
  return { client, requests, delays };
}

test("every attempt of a POST has the same idempotency key, and the next call another", async (t) => {
  const { client, requests } = await startServer(t, [
    dropConnection,
    truncateResponse,
    replyWithError(503),
    replyWith(202, { id: "evt_1" }),
  ]);
  assert.equal((await client.publish(EVENT)).id, "evt_1");
  await client.publish(EVENT);
  await client.publish(EVENT, { idempotencyKey: "order-1" });
  const keys = requests.map((request) => request.headers["idempotency-key"]);
  assert.deepEqual([new Set(keys.slice(0, 4)).size, new Set(keys).size, keys[5]], [1, 3, "order-1"]);
});

test("delays double, obey Retry-After up to a minute, and end with the last error", async (t) => {
  const replyWithRetryAfter = (seconds: string) => replyWithError(429, "rate_limited", { "retry-after": seconds });
  const replies = [
    replyWithError(409, "idempotency_in_progress"),
    replyWithError(500),
    replyWithRetryAfter("7"),
    replyWithRetryAfter("9999"),
  ];
  const { client, delays } = await startServer(t, replies, { maxRetries: 4 });
  await assert.rejects(client.getIdentity(), { name: "RateLimitError", retryAfter: 9999 });
  const [first = 0, second = 0, ...retryAfterDelays] = delays;
  assert.ok(first >= 375 && first <= 625 && second >= 750 && second <= 1250, String(delays));
  assert.deepEqual(retryAfterDelays, [7000, 60_000]);
});

for (const [status, errorClass] of [
  [400, pombo.InvalidRequestError],
  [401, pombo.AuthenticationError],
  [403, pombo.PermissionDeniedError],
  [404, pombo.NotFoundError],
  [409, pombo.ConflictError],
  [410, pombo.SecretAlreadyShownError],
  [422, pombo.ValidationError],
] as const) {
  test(`a ${status} is a ${errorClass.name}, and is not retried`, async (t) => {
    const { client, requests } = await startServer(t, [replyWithError(status)]);
    const expected = {
      name: errorClass.name,
      status,
      code: "some_code",
      message: "No.",
      param: "url",
      requestId: "req_1",
    };
    await assert.rejects(client.deleteWebhook("wh_1"), expected);
    assert.equal(requests.length, 1);
  });
}

test("responses that are not from Pombo are errors, and a redirect is not followed", async (t) => {
  const replies = [
    replyWith(413, { message: "Too Large" }),
    replyWith(200, "<html>"),
    replyWith(307, "", { location: "/other" }),
  ];
  const { client, requests } = await startServer(t, replies);
  await assert.rejects(client.getIdentity(), { code: "http_413", message: /Too Large/ });
  await assert.rejects(client.getIdentity(), { code: "unexpected_answer" });
  await assert.rejects(client.getIdentity(), { code: "http_307" });
  assert.equal(requests.length, 3);
});

test("a retry detects that an earlier attempt succeeded", async (t) => {
  const { client } = await startServer(t, [dropConnection, replyWithError(404), dropConnection, replyWithError(410)]);
  assert.deepEqual(await client.deleteWorkspaceKey("acme", "key_1"), { object: "key", id: "key_1", deleted: true });
  await assert.rejects(client.rotateSecret("wh_1"), { message: /^An earlier attempt succeeded/ });
});

test("a timeout is a connection error", async (t) => {
  const { client, delays } = await startServer(t, [neverRespond], { timeoutMs: 20, maxRetries: 1 });
  await assert.rejects(client.getIdentity(), { name: "ApiConnectionError", message: /over 20 ms/ });
  assert.equal(delays.length, 1);
});

test("an abort ends the call without a retry", async (t) => {
  const controller = new AbortController();
  const { client, delays } = await startServer(t, [() => controller.abort()]);
  await assert.rejects(client.getIdentity({ signal: controller.signal }), { name: "AbortError" });
  assert.deepEqual(delays, []);
});

test("a list reads each page when it is needed, with the same filters", async (t) => {
  const replyWithPage = (data: number[], next_cursor: string | null) =>
    replyWith(200, { data, has_more: !!next_cursor, next_cursor });
  const { client, requests } = await startServer(t, [
    replyWithPage([1, 2], "a+b"),
    replyWithPage([], "c"),
    replyWithPage([3], null),
    replyWithPage([4], "d"),
  ]);
  const query = { since: new Date(0), endpoint_ids: ["wh_1", "wh_2"], status: undefined };
  assert.deepEqual(await client.listWorkspaceDeliveries(query).all(), [1, 2, 3]);
  const filters = "since=1970-01-01T00%3A00%3A00.000Z&endpoint_ids=wh_1%2Cwh_2";
  assert.equal(requests[1]?.url, `/v1/webhooks/deliveries?${filters}&limit=100&cursor=a%2Bb`);

  for await (const _ of client.listWebhooks()) break;
  assert.deepEqual((await client.listWebhooks({ limit: 1 })).data, [4]);
  assert.equal(requests.length, 5);
});

test("raw JSON and big integers are sent exactly", async (t) => {
  const { client, requests } = await startServer(t, [replyWith(202)]);
  await client.publish({ ...EVENT, data: [new pombo.RawJson('{"a": 1.10, "b": "$&"}'), 9007199254740993n] });
  assert.ok(requests[0]?.body.endsWith('"data":[{"a": 1.10, "b": "$&"},9007199254740993]}'));
});

test("an invalid argument is rejected before anything is sent", async (t) => {
  const { client, requests } = await startServer(t, [replyWith(200)]);
  for (const id of ["..", "", "a/b", "a?b", "%2e%2e", undefined]) {
    await assert.rejects(client.deleteMember("acme", id as string), pombo.UsageError);
  }
  for (const data of [Number.NaN, { at: new Date("never") }]) {
    await assert.rejects(client.publish({ ...EVENT, data }), pombo.UsageError);
  }
  await assert.rejects(client.publish(EVENT, { idempotencyKey: "a\nb" }), pombo.UsageError);
  assert.throws(() => new pombo.RawJson('1,"workspace":"other"'), pombo.UsageError);
  assert.deepEqual(requests, []);
});

test("the URL and the key are trimmed, normalized and validated", () => {
  for (const url of [" https://a.example/ ", "https://a.example/v1", "HTTPS://A.example/v1/\n"]) {
    assert.equal(new pombo.Pombo({ url, key: "k\n" }).url, "https://a.example");
  }
  for (const url of ["a.example", "ftp://a.example", "https://u:p@a.example", ""]) {
    assert.throws(() => new pombo.Pombo({ url, key: "k" }), pombo.UsageError);
  }
});

test("the workspace and the version go in headers, and logging a client does not show its key", async (t) => {
  const { client, requests } = await startServer(t, [replyWith(200)], { workspace: "one" });
  await client.getIdentity();
  await client.forWorkspace("two").getIdentity();
  await client.updateWebhook("wh_1", { description: null }, { workspace: "three", ifVersion: 4 });
  const workspaceHeaders = requests.map((request) => request.headers["x-workspace"]);
  assert.deepEqual(workspaceHeaders, ["one", "two", "three"]);
  assert.deepEqual([requests[2]?.headers["if-match"], requests[2]?.body], ['"4"', '{"description":null}']);
  assert.doesNotMatch(inspect(client, { showHidden: true, depth: 9 }), /the-key/);
});

/** Never called: the type checker is its test. */
export async function checkTypeErrors(client: pombo.Pombo) {
  // @ts-expect-error an endpoint has no such field
  await client.createWebhook({ url: "https://a.example", eventTypes: [] });
  // @ts-expect-error an event needs a type
  await client.publish({ workspace: "acme", data: {} });
  // @ts-expect-error no attempt has this status
  await client.listDeliveries("wh_1", { status: "lost" });
  // @ts-expect-error only the response that created a secret includes it
  for await (const webhook of client.listWebhooks()) webhook.signing_secret;
}
