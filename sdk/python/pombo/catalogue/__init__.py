"""Event type catalogues and event validation, shared by the service, the CLI and `pombo.testing`."""
