"""Endpoints and their keyrings: creating, changing, rotating and checking them."""
