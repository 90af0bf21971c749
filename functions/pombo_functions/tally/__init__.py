"""Schedules the statistics rollups when new attempts are recorded."""
