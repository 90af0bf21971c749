"""Renders custom request bodies for endpoints that have a template.

`bodies` is the entry point. A customer's Liquid runs in `engine`, in the subprocess that `sandbox` manages.
"""
