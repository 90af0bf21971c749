"""Pombo's HTTP API."""
