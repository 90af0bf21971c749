import { randomUUID } from "node:crypto";
import { ApiConnectionError, NotFoundError, SecretAlreadyShownError, UsageError } from "./errors.js";
import { Operations } from "./generated/operations.js";
import { type Page, Pages } from "./pages.js";
import {
  type ApiRequest,
  buildRequestTarget,
  encodeJson,
  type RequestOptions,
  validateHeaderValue,
} from "./requests.js";
import { buildApiError, parseResponse } from "./responses.js";
import { type Sleep, sleep, withRetries } from "./retries.js";

export interface ClientOptions {
  /** By default `POMBO_URL`. */
  url?: string | undefined;
  /** A key or a member's token. By default `POMBO_KEY`. */
  key?: string | undefined;
  /** For an operator key, the workspace to act in. By default `POMBO_WORKSPACE`. */
  workspace?: string | undefined;
  /** The timeout of each attempt. By default 35 s, which outlasts API Gateway's own 30 s timeout. */
  timeoutMs?: number;
  /** By default 3. */
  maxRetries?: number;
  /** Your own `fetch`, such as one with a client certificate or a proxy. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Parses responses instead of `JSON.parse`, which rounds integers beyond 2^53. */
  parse?: (text: string) => unknown;
  /** Waits between retries. A test can replace it with a function that returns immediately. */
  sleep?: Sleep;
}

/** A connection to one deployment, with one credential. */
export class Pombo extends Operations {
  readonly url: string;
  readonly workspace: string | undefined;
  // Private, so that logging the client does not show the key.
  readonly #key: string;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions = {}) {
    super();
    this.url = normalizeBaseUrl(getRequiredSetting("url", options.url));
    this.workspace = options.workspace ?? getEnvironmentSetting("workspace");
    this.#key = validateHeaderValue("key", getRequiredSetting("key", options.key));
    this.#options = { ...options };
    const { maxRetries = 0, timeoutMs = 1 } = options;
    if (!(maxRetries >= 0)) throw new UsageError(`maxRetries must be 0 or more, not ${maxRetries}.`);
    if (!(Number.isInteger(timeoutMs) && timeoutMs > 0 && timeoutMs < 2 ** 31)) {
      throw new UsageError(`timeoutMs must be an integer from 1 to 2,147,483,647, not ${timeoutMs}.`);
    }
  }

  /** Returns a client with the same options that acts in `workspace`. */
  forWorkspace(workspace: string): Pombo {
    return new Pombo({ ...this.#options, url: this.url, key: this.#key, workspace });
  }

  protected override pages<P extends Page>(request: ApiRequest, options?: RequestOptions): Pages<P> {
    return new Pages((query) => this.send<P>({ ...request, query }, options), request.query);
  }

  protected override async send<T>(request: ApiRequest, options: RequestOptions = {}): Promise<T> {
    const { maxRetries = 3, parse = JSON.parse, sleep: wait = sleep } = this.#options;
    const url = this.url + buildRequestTarget(request);
    const body = request.body === undefined ? undefined : encodeJson(request.body);
    const init = { method: request.method, headers: this.#buildHeaders(request, options), body };

    const sendOnce = async (isRetry: boolean) => {
      const [response, text] = await this.#fetchWithTimeout(url, init, options.signal);
      if (response.ok) return parseResponse(response, text, parse);
      const error = buildApiError(response, text);
      // An earlier attempt may have succeeded although its response was lost.
      if (isRetry && error instanceof NotFoundError && request.deletes) {
        return { object: request.deletes, id: request.ids.at(-1)?.trim(), deleted: true };
      }
      if (isRetry && error instanceof SecretAlreadyShownError) {
        error.message = `An earlier attempt succeeded, but its response was lost. ${error.message}`;
      }
      if (isRetry && error.code === "version_conflict") {
        error.message += " That change may be this call's own, from an attempt whose response was lost.";
      }
      throw error;
    };
    return (await withRetries(sendOnce, maxRetries, (ms) => wait(ms, options.signal))) as T;
  }

  #buildHeaders({ method, body }: ApiRequest, options: RequestOptions): Record<string, string> {
    const { idempotencyKey, ifVersion, workspace = this.workspace } = options;
    const headers: Record<string, string> = { Authorization: `Bearer ${this.#key}`, "User-Agent": "pombo-typescript" };
    if (method === "POST") {
      // All attempts send the same key, so the server applies the request only once.
      headers["Idempotency-Key"] = validateHeaderValue("idempotency key", idempotencyKey ?? randomUUID());
    }
    if (body !== undefined) headers["Content-Type"] = "application/json";
    if (ifVersion !== undefined) headers["If-Match"] = `"${ifVersion}"`;
    if (workspace !== undefined) headers["X-Workspace"] = validateHeaderValue("workspace", workspace);
    return headers;
  }

  async #fetchWithTimeout(url: string, init: RequestInit, signal?: AbortSignal): Promise<[Response, string]> {
    const { timeoutMs = 35_000, fetch: send = fetch } = this.#options;
    const timeoutSignal = AbortSignal.timeout(timeoutMs);
    try {
      const combinedSignal = signal ? AbortSignal.any([signal, timeoutSignal]) : timeoutSignal;
      const response = await send(url, { ...init, redirect: "manual", signal: combinedSignal });
      return [response, await response.text()];
    } catch (cause) {
      signal?.throwIfAborted();
      const reason = timeoutSignal.aborted ? `the request took over ${timeoutMs} ms` : getRootCauseMessage(cause);
      throw new ApiConnectionError(`No response from ${this.url}: ${reason}`, { cause });
    }
  }
}

/** The message of a `fetch` error is only "fetch failed"; the details are in its `cause`. */
function getRootCauseMessage(error: unknown): string {
  return error instanceof Error
    ? (error.cause ? getRootCauseMessage(error.cause) : "") || error.message
    : String(error);
}

function getEnvironmentSetting(name: string): string | undefined {
  return process.env[`POMBO_${name.toUpperCase()}`]?.trim() || undefined;
}

function getRequiredSetting(name: string, providedValue: string | undefined): string {
  const value = providedValue ?? getEnvironmentSetting(name);
  if (!value) throw new UsageError(`The ${name} option is missing. Pass it, or set POMBO_${name.toUpperCase()}.`);
  return value;
}

function normalizeBaseUrl(rawUrl: string): string {
  const url = URL.canParse(rawUrl) ? new URL(rawUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new UsageError("Pombo's URL must look like https://webhooks.example.com, with no credentials or query.");
  }
  return url.origin + url.pathname.replace(/(\/v1)?\/*$/, "");
}
