"""Defines the domain's value types and pure functions. This package makes no AWS calls."""
