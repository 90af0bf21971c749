"""Stored events, their formats and their cancellations."""
