/** Verifies that a request was recently signed with the endpoint's secret. */

import { createHmac, timingSafeEqual, verify as verifySignature } from "node:crypto";
import { VerificationError } from "./errors.js";
import { buildMalformedSecretError, isCorruptedSecret, listCandidateKeys, type VerificationKey } from "./secrets.js";

/** Pombo sends two at most. The bound keeps a forged request from costing thousands of checks. */
const MAX_SIGNATURES = 10;

type HeaderValue = string | readonly string[] | undefined;
/** A `Headers`, a `Map`, pairs, or an object such as Node's `request.headers`. */
export type RequestHeaders = Iterable<readonly [string, HeaderValue]> | Record<string, HeaderValue>;

export interface VerifyOptions {
  /** How far the signature's time may be from `now`. By default 300; `Infinity` accepts any time. */
  toleranceSeconds?: number;
  now?: Date;
  /** Parses the body instead of `JSON.parse`, which rounds integers beyond 2^53. */
  parse?: (text: string) => unknown;
}

/** The signatures in a request's headers, and what they cover. The `t=…,v1=…` format signs no message id. */
interface SignatureHeaders {
  id?: string;
  timestamp: string;
  signatures: string[];
}

/**
 * Returns the parsed body of a genuine delivery, or throws `VerificationError`.
 *
 * `body` is the request's raw body. `secrets` is a secret, a `whpk_` public key, or several.
 */
export function verify<Payload = unknown>(
  body: string | Uint8Array | ArrayBuffer,
  headers: RequestHeaders,
  secrets: string | readonly string[],
  { toleranceSeconds = 300, now = new Date(), parse = JSON.parse }: VerifyOptions = {},
): Payload {
  const trimmedSecrets = [secrets].flat().map((secret) => (typeof secret === "string" ? secret.trim() : ""));
  if (!trimmedSecrets.length) throw buildMalformedSecretError();
  const keys = trimmedSecrets.flatMap(listCandidateKeys);
  const bodyBytes = toBuffer(body);
  const signatureHeaders = validateSignatureHeaders(parseSignatureHeaders(normalizeHeaders(headers)));
  if (!keys.some((key) => hasValidSignature(signatureHeaders, bodyBytes, key))) {
    throw trimmedSecrets.some(isCorruptedSecret)
      ? buildMalformedSecretError()
      : new VerificationError(describeMismatch(signatureHeaders, keys), "mismatch");
  }
  checkAge(now.getTime() / 1000 - Number(signatureHeaders.timestamp), toleranceSeconds);
  try {
    return parse(bodyBytes.toString()) as Payload;
  } catch {
    throw new VerificationError("The signature is valid, but the body is not JSON.", "bad_body");
  }
}

function toBuffer(body: unknown): Buffer {
  if (typeof body === "string") return Buffer.from(body);
  if (ArrayBuffer.isView(body)) return Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  if (body instanceof ArrayBuffer) return Buffer.from(body);
  throw new VerificationError("The body must be the request's raw bytes: parsing JSON loses them.", "bad_body");
}

function normalizeHeaders(headers: RequestHeaders): Map<string, string> {
  const pairs = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  return new Map(pairs.map(([name, value]) => [name.toLowerCase(), [value ?? []].flat().join(" ").trim()]));
}

/** Prefers a format that signs `webhook-id`, because receivers trust that header. */
function parseSignatureHeaders(headers: Map<string, string>): SignatureHeaders {
  function getRequiredHeader(...names: string[]): string {
    const headerValue = names.map((name) => headers.get(name)).find(Boolean);
    if (!headerValue) throw new VerificationError(`The request has no ${names.join(" or ")} header.`, "bad_headers");
    return headerValue;
  }
  function parseStandardHeaders(prefix: string, ...fallbackIdHeaders: string[]): SignatureHeaders {
    const signatures = getRequiredHeader(`${prefix}-signature`).split(/\s+/);
    return {
      id: getRequiredHeader("webhook-id", ...fallbackIdHeaders),
      timestamp: getRequiredHeader(`${prefix}-timestamp`),
      signatures,
    };
  }

  if (headers.get("webhook-signature")) return parseStandardHeaders("webhook");
  if (headers.get("svix-signature")) return parseStandardHeaders("svix", "svix-id");
  for (const [name, value] of headers) {
    const prefix = /^(x-.+)-signature$/.exec(name)?.[1];
    if (prefix && /^v1a?,/.test(value)) return parseStandardHeaders(prefix, `${prefix}-delivery-id`);
    if (prefix && value.startsWith("t=")) {
      const [timestamp = "", ...signatures] = value.slice(2).split(",");
      return { timestamp: timestamp.trim(), signatures: signatures.map((signature) => signature.trim()) };
    }
  }
  throw new VerificationError("The request has no webhook-signature header.", "bad_headers");
}

function validateSignatureHeaders(signatureHeaders: SignatureHeaders): SignatureHeaders {
  if (!/^[0-9]{1,12}$/.test(signatureHeaders.timestamp)) {
    throw new VerificationError("The signature's timestamp is not in Unix seconds.", "bad_headers");
  }
  if (signatureHeaders.signatures.length > MAX_SIGNATURES) {
    throw new VerificationError(`The request has over ${MAX_SIGNATURES} signatures.`, "bad_headers");
  }
  return signatureHeaders;
}

function hasValidSignature(
  { id, timestamp, signatures }: SignatureHeaders,
  body: Buffer,
  key: VerificationKey,
): boolean {
  const content = Buffer.concat([Buffer.from(id === undefined ? `${timestamp}.` : `${id}.${timestamp}.`), body]);
  if ("publicKey" in key) {
    const isValidToken = (token: string) =>
      verifySignature(null, content, key.publicKey, Buffer.from(token.slice(4), "base64"));
    return id !== undefined && signatures.some((token) => token.startsWith("v1a,") && isValidToken(token));
  }
  const expected = Buffer.from(
    id === undefined
      ? `v1=${createHmac("sha256", key.text).update(content).digest("hex")}`
      : `v1,${createHmac("sha256", key.bytes).update(content).digest("base64")}`,
  );
  const providedTokens = signatures.map((token) => Buffer.from(token));
  return providedTokens.some((token) => token.length === expected.length && timingSafeEqual(token, expected));
}

function describeMismatch({ signatures }: SignatureHeaders, keys: VerificationKey[]): string {
  const isEd25519 = signatures.map((token) => token.startsWith("v1a,"));
  const isPublic = keys.map((key) => "publicKey" in key);
  if (isEd25519.includes(true) && !isEd25519.includes(false) && !isPublic.includes(true)) {
    return "The request is signed with ed25519: verify it with the endpoint's whpk_ public key.";
  }
  if (!isEd25519.includes(true) && !isPublic.includes(false)) {
    return "The request is signed with HMAC: verify it with the endpoint's whsec_ secret.";
  }
  return "No signature matches: the secret is not this endpoint's, or the request changed on its way.";
}

function checkAge(age: number, tolerance: number): void {
  // With `<=`, a NaN age (from an invalid `now`) rejects the request.
  if (Math.abs(age) <= tolerance) return;
  const offsetText = `${Math.round(Math.abs(age))} s ${age > 0 ? "ago" : "in the future"}`;
  throw new VerificationError(
    `The signature is valid, but is dated ${offsetText}; the limit is ${tolerance} s. ` +
      `${age > 0 ? "The request is a repeat of an old one, or this" : "This"} machine's clock is wrong.`,
    age > 0 ? "too_old" : "too_new",
  );
}
