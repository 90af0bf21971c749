/** Derives verification keys from a receiver's secret. */

import { createPublicKey, type KeyObject } from "node:crypto";
import { VerificationError } from "./errors.js";

/** `bytes` is the HMAC key for Standard Webhooks signatures, and `text` for `t=…,v1=…` signatures. */
export type VerificationKey = { bytes: Buffer; text: string } | { publicKey: KeyObject };

const MIN_UNPREFIXED_BYTES = 24;

export function buildMalformedSecretError(): VerificationError {
  return new VerificationError(
    "A secret is whsec_ and then base64, or text of 16 to 256 characters; a public key is whpk_ and then base64. " +
      "Check that each was copied whole, with no quotes.",
    "bad_secret",
  );
}

/** Returns a key for each interpretation of `secret`: 32 hex digits, for example, are text and also base64. */
export function listCandidateKeys(secret: string): VerificationKey[] {
  const publicKey = decodeBase64("whpk_", secret);
  if (publicKey.length === 32) {
    const jwk = { kty: "OKP", crv: "Ed25519", x: publicKey.toString("base64url") };
    return [{ publicKey: createPublicKey({ key: jwk, format: "jwk" }) }];
  }
  const bytes = decodeBase64("whsec_", secret);
  if (bytes.length) return [{ bytes, text: secret }];

  const keys: VerificationKey[] = [];
  const unprefixedBytes = decodeBase64("", secret);
  // Most words are valid base64. Only the length distinguishes a secret from a placeholder like "changeme".
  if (unprefixedBytes.length >= MIN_UNPREFIXED_BYTES) keys.push({ bytes: unprefixedBytes, text: `whsec_${secret}` });
  // An ed25519 key is never used as an HMAC secret, because anyone may know the public key.
  if (/^\P{C}{16,256}$/u.test(secret) && !/wh[sp]k_[A-Za-z0-9+/]{40}/.test(secret)) {
    keys.push({ bytes: Buffer.from(secret), text: secret });
  }
  if (!keys.length) throw buildMalformedSecretError();
  return keys;
}

/** True if `secret` contains `whsec_` but does not decode, as after a copy-and-paste error. */
export function isCorruptedSecret(secret: string): boolean {
  return secret.includes("whsec_") && !decodeBase64("whsec_", secret).length;
}

/** Returns no bytes unless `text` is `prefix` followed by base64. Node's decoder would skip invalid characters. */
function decodeBase64(prefix: string, text: string): Buffer {
  const encoded = text.startsWith(prefix) ? /^([A-Za-z0-9+/]+)=*$/.exec(text.slice(prefix.length))?.[1] : undefined;
  return Buffer.from(encoded && encoded.length % 4 !== 1 ? encoded : "", "base64");
}
