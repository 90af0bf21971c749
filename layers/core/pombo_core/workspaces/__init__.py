"""Workspaces, their members, API keys and tokens, and authentication."""
