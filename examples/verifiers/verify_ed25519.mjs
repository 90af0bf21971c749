import { createPublicKey, verify as verifySignature } from "node:crypto";

// Returns the event, or throws. `body` is a Buffer, and `headers` has lower-case names.
export function verify(body, headers, publicKey) {
  const header = (name) => headers[`webhook-${name}`] ?? headers[`svix-${name}`] ?? "";
  const timestamp = header("timestamp");
  if (!/^\d{1,12}$/.test(timestamp) || Math.abs(Date.now() / 1000 - Number(timestamp)) > 300) {
    throw new Error("timestamp missing or outside the tolerance");
  }

  const x = Buffer.from(publicKey.trim().replace(/^whpk_/, ""), "base64").toString("base64url");
  const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
  const content = Buffer.concat([Buffer.from(`${header("id")}.${timestamp}.`), body]);
  const tokens = header("signature").split(" ", 10).filter((token) => token.startsWith("v1a,"));
  const signatures = tokens.map((token) => Buffer.from(token.slice(4), "base64"));
  if (!signatures.some((signature) => verifySignature(null, content, key, signature))) {
    throw new Error("no signature matches");
  }
  return JSON.parse(body.toString("utf8"));
}
