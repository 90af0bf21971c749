"""Runs background jobs and scheduled maintenance."""
