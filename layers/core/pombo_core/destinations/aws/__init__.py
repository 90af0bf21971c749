"""Delivers to SQS queues and EventBridge buses in customers' AWS accounts."""
