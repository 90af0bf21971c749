"""A Svix-compatible API at /api/v1, built on the same services as /v1. Imported only if `svix_api` is set."""
