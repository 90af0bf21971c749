"""The HTTP API client, with a typed method for each route."""
