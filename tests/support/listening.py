"""Polls for the requests that `pombo dev` sends in the background."""

from tests.support.polling import wait_until


def wait_for_request(receiver):
    """Waits until the receiver has a request, then removes and returns the oldest."""
    return wait_until(lambda: receiver.requests).pop(0)
