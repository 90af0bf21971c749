"""Manages the event types, which are defined in the settings or through the API."""
