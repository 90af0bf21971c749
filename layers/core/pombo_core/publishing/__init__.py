"""Accepts events and queues their first attempts."""
