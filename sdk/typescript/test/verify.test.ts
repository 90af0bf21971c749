import assert from "node:assert/strict";
import { createHmac, generateKeyPairSync, sign } from "node:crypto";
import { test } from "node:test";
import { type RequestHeaders, verify } from "pombo";

const now = new Date("2027-01-02T12:00:00Z");
const TIMESTAMP = String(now.getTime() / 1000);
const BODY = '{"t":"ação 😀"}';
const [KEY, OTHER_KEY] = [Buffer.alloc(32, 1), Buffer.alloc(32, 2)];
const SECRET = `whsec_${KEY.toString("base64")}`;
const KEY_PAIR = generateKeyPairSync("ed25519");
const PUBLIC_KEY = `whpk_${KEY_PAIR.publicKey.export({ type: "spki", format: "der" }).subarray(-32).toString("base64")}`;

const signHmac = (key: Buffer | string) =>
  `v1,${createHmac("sha256", key).update(`msg_1.${TIMESTAMP}.${BODY}`).digest("base64")}`;
const buildHeaders = (tokens: string, prefix = "webhook", id = "id") => ({
  [`${prefix}-${id}`]: "msg_1",
  [`${prefix}-timestamp`]: TIMESTAMP,
  [`${prefix}-signature`]: tokens,
});
const buildHexHeaders = (secret: string) => ({
  "X-Acme-Signature": `t=${TIMESTAMP},v1=00,v1=${createHmac("sha256", secret).update(`${TIMESTAMP}.${BODY}`).digest("hex")}`,
});
const STANDARD_HEADERS = buildHeaders(signHmac(KEY));

function assertRejected(
  reason: string,
  headers: RequestHeaders,
  secrets: unknown,
  body: unknown = BODY,
  currentTime = now,
) {
  const attempt = () => verify(body as string, headers, secrets as string, { now: currentTime });
  assert.throws(attempt, { name: "VerificationError", reason });
}

for (const [name, headers, secret] of [
  ["Standard Webhooks", STANDARD_HEADERS, SECRET],
  ["a rotation", buildHeaders(`${signHmac(OTHER_KEY)} ${signHmac(KEY)}`), SECRET],
  ["a secret without prefix or padding", STANDARD_HEADERS, ` ${SECRET.slice(6, -1)}\n`],
  ["a text secret", buildHeaders(signHmac("um segredo de ação")), "um segredo de ação"],
  ["a text secret that is also base64", buildHeaders(signHmac("0f".repeat(16))), "0f".repeat(16)],
  ["svix", buildHeaders(signHmac(KEY), "svix"), SECRET],
  ["kobana", buildHeaders(signHmac(KEY), "X-Kobana", "Delivery-Id"), SECRET],
  ["openemail", buildHexHeaders(SECRET), SECRET],
  [
    "ed25519",
    buildHeaders(
      `v1a,${sign(null, Buffer.from(`msg_1.${TIMESTAMP}.${BODY}`), KEY_PAIR.privateKey).toString("base64")}`,
    ),
    PUBLIC_KEY,
  ],
] as const) {
  test(`${name}: only the unchanged request verifies, and only for 300 s`, () => {
    const addSeconds = (seconds: number) => new Date(now.getTime() + seconds * 1000);
    for (const currentTime of [addSeconds(-300), addSeconds(300)]) {
      assert.deepEqual(verify(BODY, headers, secret, { now: currentTime }), JSON.parse(BODY));
    }
    assertRejected("too_old", headers, secret, BODY, addSeconds(301));
    assertRejected("too_new", headers, secret, BODY, addSeconds(-301));
    assertRejected("mismatch", headers, secret, `${BODY}\n`);
    assertRejected(
      "mismatch",
      JSON.parse(JSON.stringify(headers).replace(TIMESTAMP, String(Number(TIMESTAMP) + 1))),
      secret,
    );
    assertRejected("mismatch", headers, `whsec_${Buffer.alloc(32, 3).toString("base64")}`);
  });
}

test("any of several secrets verifies, and the tolerance and the parser are configurable", () => {
  assert.equal(
    verify(BODY, STANDARD_HEADERS, [PUBLIC_KEY, SECRET], { toleranceSeconds: Infinity, parse: String }),
    BODY,
  );
});

test("headers and bodies are taken as frameworks give them", () => {
  const pairs = Object.entries(STANDARD_HEADERS).map(
    ([name, value]) => [name.toUpperCase(), value] as [string, string],
  );
  const lists = Object.fromEntries(pairs.map(([name, value]) => [name, [value]]));
  const bytes = new TextEncoder().encode(BODY);
  for (const headers of [new Headers(pairs), new Map(pairs), pairs, lists]) {
    for (const body of [bytes, bytes.buffer, Buffer.from(` ${BODY}`).subarray(1)]) {
      assert.deepEqual(verify(body, headers, SECRET, { now }), JSON.parse(BODY));
    }
  }
  assertRejected("bad_body", STANDARD_HEADERS, SECRET, JSON.parse(BODY));
});

test("a malformed secret verifies nothing", () => {
  for (const secret of ["", undefined, [], "whsec_", "whpk_AAAA", "changeme", `"${SECRET}"`, [SECRET, ""]]) {
    assertRejected("bad_secret", STANDARD_HEADERS, secret);
  }
});

test("a public key is never used as a shared secret", () => {
  assertRejected("mismatch", buildHeaders(signHmac(PUBLIC_KEY)), PUBLIC_KEY);
  assertRejected("mismatch", buildHexHeaders(PUBLIC_KEY), PUBLIC_KEY);
  assertRejected("bad_secret", buildHeaders(signHmac(`"${PUBLIC_KEY}"`)), `"${PUBLIC_KEY}"`);
});

test("a forged webhook-id is rejected even if a signature that omits it is valid", () => {
  assertRejected("mismatch", { ...buildHexHeaders(SECRET), ...STANDARD_HEADERS, "webhook-id": "msg_2" }, SECRET);
});

test("missing and malformed headers are rejected", () => {
  for (const name of Object.keys(STANDARD_HEADERS))
    assertRejected("bad_headers", { ...STANDARD_HEADERS, [name]: undefined }, SECRET);
  assertRejected("bad_headers", { ...STANDARD_HEADERS, "webhook-timestamp": `${TIMESTAMP}.0` }, SECRET);
  assertRejected("bad_headers", buildHeaders(`${"v1,x ".repeat(10)}${signHmac(KEY)}`), SECRET);
  assertRejected("mismatch", buildHeaders(`v1a, v1a,é v1,${"é".repeat(44)}`), [SECRET, PUBLIC_KEY]);
});
