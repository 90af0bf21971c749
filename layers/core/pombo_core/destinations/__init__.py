"""Sends requests to customers' URLs, SQS queues and EventBridge buses. All outbound deliveries pass through here."""
