/** Converts the API's responses to values or errors. */

import * as errors from "./errors.js";
import type { Schemas } from "./requests.js";

const ERROR_CLASS_BY_STATUS: Record<number, typeof errors.ApiError> = {
  401: errors.AuthenticationError,
  403: errors.PermissionDeniedError,
  404: errors.NotFoundError,
  409: errors.ConflictError,
  410: errors.SecretAlreadyShownError,
  422: errors.ValidationError,
  429: errors.RateLimitError,
};

export function parseResponse(response: Response, text: string, parse: (text: string) => unknown): unknown {
  if (response.status === 204) return undefined;
  try {
    return parse(text);
  } catch {
    throw new errors.ApiError(`The response is not JSON, so url may not point to Pombo: ${formatExcerpt(text)}`, {
      status: response.status,
      code: "unexpected_answer",
    });
  }
}

export function buildApiError({ status, headers }: Response, text: string): errors.ApiError {
  const ErrorClass =
    ERROR_CLASS_BY_STATUS[status] ?? (status >= 400 && status < 500 ? errors.InvalidRequestError : errors.ApiError);
  const retryAfterHeader = headers.get("retry-after") ?? "";
  const retryAfter = /^\d+$/.test(retryAfterHeader) ? Number(retryAfterHeader) : null;
  const problem = parseProblem(text);
  if (problem) {
    const { code, message, param, request_id: requestId } = problem;
    return new ErrorClass(message, { status, code, param, requestId, retryAfter });
  }
  // API Gateway reports throttling, timeouts and oversized bodies in its own error format.
  const details = { status, code: `http_${status}`, requestId: headers.get("apigw-requestid"), retryAfter };
  return new ErrorClass(
    `The server responded with status ${status}${text.trim() ? `: ${formatExcerpt(text)}` : "."}`,
    details,
  );
}

function parseProblem(text: string): Schemas["Problem"] | undefined {
  try {
    const { error } = JSON.parse(text);
    return typeof error.code === "string" && typeof error.message === "string" ? error : undefined;
  } catch {
    return undefined;
  }
}

function formatExcerpt(text: string): string {
  return text.slice(0, 200).replace(/\s+/g, " ").trim();
}
