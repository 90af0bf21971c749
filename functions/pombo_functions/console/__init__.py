"""The console's static files, which the `api` function serves."""
