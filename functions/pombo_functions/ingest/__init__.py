"""Publishes events that arrive from SQS, EventBridge and SES."""
