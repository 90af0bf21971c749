/** The base class of all errors that this package throws. */
export class PomboError extends Error {
  constructor(message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.name = new.target.name;
  }

  /** Whether the same request may succeed later. */
  get isTransient(): boolean {
    return false;
  }
}

/** An argument is invalid. No request was sent. */
export class UsageError extends PomboError {}

/** No attempt received a response. The request may still have taken effect. */
export class ApiConnectionError extends PomboError {
  override get isTransient(): boolean {
    return true;
  }
}

interface ApiErrorDetails {
  status: number;
  code: string;
  param?: string | null;
  requestId?: string | null;
  retryAfter?: number | null;
}

/** An error response. This class itself, not a subclass, is thrown for a server error. */
export class ApiError extends PomboError {
  readonly status: number;
  readonly code: string;
  /** The name of the invalid field. */
  readonly param: string | null;
  readonly requestId: string | null;
  /** The response's `Retry-After` header, in seconds. */
  readonly retryAfter: number | null;

  constructor(message: string, details: ApiErrorDetails) {
    super(message);
    this.status = details.status;
    this.code = details.code;
    this.param = details.param ?? null;
    this.requestId = details.requestId ?? null;
    this.retryAfter = details.retryAfter ?? null;
  }

  override get isTransient(): boolean {
    return this.code === "idempotency_in_progress" || this.status === 408 || this.status === 429 || this.status >= 500;
  }
}

/** Not JSON (400), a wrong method (405), a secret that was already shown (410), or too large (413). */
export class InvalidRequestError extends ApiError {}
/** An earlier request with this idempotency key succeeded and returned the secret. It was not repeated. */
export class SecretAlreadyShownError extends InvalidRequestError {}
export class AuthenticationError extends ApiError {}
export class PermissionDeniedError extends ApiError {}
export class NotFoundError extends ApiError {}
export class ConflictError extends ApiError {}
export class ValidationError extends ApiError {}
export class RateLimitError extends ApiError {}

export type VerificationFailure = "bad_secret" | "bad_body" | "bad_headers" | "mismatch" | "too_old" | "too_new";

/** Verification failed. The message gives the reason, and never quotes the request or a secret. */
export class VerificationError extends PomboError {
  readonly reason: VerificationFailure;

  constructor(message: string, reason: VerificationFailure) {
    super(message);
    this.reason = reason;
  }
}
