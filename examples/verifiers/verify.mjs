import { createHmac, timingSafeEqual } from "node:crypto";

// Returns the event, or throws. `body` is a Buffer, and `headers` has lower-case names.
export function verify(body, headers, secret) {
  const header = (name) => headers[`webhook-${name}`] ?? headers[`svix-${name}`] ?? "";
  const timestamp = header("timestamp");
  if (!/^\d{1,12}$/.test(timestamp) || Math.abs(Date.now() / 1000 - Number(timestamp)) > 300) {
    throw new Error("timestamp missing or outside the tolerance");
  }

  const key = Buffer.from(secret.trim().replace(/^whsec_/, ""), "base64");
  if (key.length < 24) throw new Error("secret missing or truncated");
  const hmac = createHmac("sha256", key).update(`${header("id")}.${timestamp}.`).update(body);
  const expected = Buffer.from(`v1,${hmac.digest("base64")}`);
  const tokens = header("signature").split(" ").map((token) => Buffer.from(token));
  if (!tokens.some((token) => token.length === expected.length && timingSafeEqual(token, expected))) {
    throw new Error("no signature matches");
  }
  return JSON.parse(body.toString("utf8"));
}
