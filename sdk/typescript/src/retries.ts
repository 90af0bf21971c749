/** Retries transient failures with exponential backoff. */

import { setTimeout } from "node:timers/promises";
import { ApiError, PomboError } from "./errors.js";

const INITIAL_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 60_000;

export type Sleep = (ms: number, signal?: AbortSignal) => Promise<unknown>;

export const sleep: Sleep = (ms, signal) => setTimeout(ms, undefined, { signal });

/** Calls `send` until it succeeds, fails permanently, or has been retried `maxRetries` times. */
export async function withRetries<T>(
  send: (isRetry: boolean) => Promise<T>,
  maxRetries: number,
  wait: (ms: number) => Promise<unknown>,
): Promise<T> {
  for (let retryCount = 0; ; retryCount++) {
    try {
      return await send(retryCount > 0);
    } catch (error) {
      if (retryCount >= maxRetries || !(error instanceof PomboError && error.isTransient)) throw error;
      const backoffMs = INITIAL_BACKOFF_MS * 2 ** retryCount * (0.75 + Math.random() / 2);
      const retryAfterMs = error instanceof ApiError ? (error.retryAfter ?? 0) * 1000 : 0;
      await wait(Math.min(Math.max(backoffMs, retryAfterMs), MAX_BACKOFF_MS));
    }
  }
}
