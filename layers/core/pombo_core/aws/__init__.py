"""Accesses the tables and queues, and provides what all features share: jobs, idempotency and the audit log."""
