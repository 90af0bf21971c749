/** Request types, and the encoding of paths, queries, headers and bodies. */

import { randomUUID } from "node:crypto";
import { UsageError } from "./errors.js";
import type { components, operations } from "./generated/schema.js";

/** The API's objects by name, such as `Schemas["Webhook"]`. */
export type Schemas = components["schemas"];

type Json<T> = T extends { content: { "application/json": infer Value } } ? Value : undefined;
type Success<Responses> = Responses[keyof Responses & (200 | 201 | 202 | 204)];

export type Body<Name extends keyof operations> = Json<NonNullable<operations[Name]["requestBody"]>>;
export type Query<Name extends keyof operations> = NonNullable<operations[Name]["parameters"]["query"]>;
export type Answer<Name extends keyof operations> = Json<Success<operations[Name]["responses"]>>;

export interface RequestOptions {
  /** For a POST. By default the client generates one and reuses it for its retries. */
  idempotencyKey?: string;
  /** Rejects the change, with `version_conflict`, unless the endpoint still has this version. */
  ifVersion?: number;
  /** For an operator key, the workspace to act in. */
  workspace?: string;
  /** Aborts the call, including its retries and backoff delays. */
  signal?: AbortSignal;
}

export interface ApiRequest {
  method: string;
  path: string;
  ids: string[];
  query?: object | undefined;
  body?: unknown;
  /** The kind of object that the request deletes. */
  deletes?: string;
}

/** JSON text that is sent exactly as it is, such as `data` that is already serialized. */
export class RawJson {
  readonly text: string;

  constructor(text: string) {
    try {
      JSON.parse(text);
    } catch (cause) {
      throw new UsageError("RawJson takes the text of one JSON value.", { cause });
    }
    this.text = text;
  }
}

export function buildRequestTarget({ path, ids, query = {} }: ApiRequest): string {
  const remainingIds = [...ids];
  const resolvedPath = path.replace(/\{\w+\}/g, () => encodePathSegment(remainingIds.shift()));
  const parameters = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  const search = parameters.map(([name, value]) => `${name}=${encodeURIComponent(formatQueryValue(value))}`).join("&");
  return search ? `${resolvedPath}?${search}` : resolvedPath;
}

function encodePathSegment(id: unknown): string {
  // A member id of `..` would turn a member deletion into a workspace deletion. Escaping a slash does not help,
  // because API Gateway decodes the path before routing.
  if (typeof id !== "string" || !/^(?!\.)[^/?#%\s]+$/.test(id.trim())) {
    throw new UsageError(`${JSON.stringify(id)} is not an id: ids have no spaces, / ? # % or leading dot.`);
  }
  return encodeURIComponent(id.trim());
}

function formatQueryValue(value: unknown): string {
  return value instanceof Date ? validateDate(value).toISOString() : String(value);
}

function validateDate(date: Date): Date {
  if (Number.isNaN(date.getTime())) throw new UsageError("A date in the request is invalid.");
  return date;
}

/** Like `JSON.stringify`, but writes `RawJson` and `bigint` exactly, and rejects NaN, infinity and invalid dates. */
export function encodeJson(body: unknown): string {
  const placeholder = randomUUID();
  const rawValues: string[] = [];
  const text = JSON.stringify(body, function (this: Record<string, unknown>, name, value: unknown) {
    if (this[name] instanceof Date) validateDate(this[name]);
    if (typeof value === "number" && !Number.isFinite(value)) throw new UsageError(`JSON cannot encode ${value}.`);
    if (!(value instanceof RawJson || typeof value === "bigint")) return value;
    rawValues.push(value instanceof RawJson ? value.text : String(value));
    return placeholder;
  });
  let rawIndex = 0;
  return text.replaceAll(`"${placeholder}"`, () => rawValues[rawIndex++] ?? "");
}

export function validateHeaderValue(name: string, rawValue: string): string {
  const value = rawValue.trim();
  if (!/^[ -~]+$/.test(value)) throw new UsageError(`The ${name} must be printable ASCII, and not empty.`);
  return value;
}
