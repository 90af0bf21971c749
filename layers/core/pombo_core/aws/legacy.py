"""Accepts the timer inputs of version 0.1.0, whose functions start executions until an upgrade has replaced them."""


def build_timer_send_parameters(retry_queue_url: str) -> dict[str, str]:
    """Builds the SendMessage parameters for an input that has `message` and `workspace` instead of `job`."""
    return {"QueueUrl": retry_queue_url, "MessageBody.$": "$.message", "MessageGroupId.$": "$.workspace"}
