"""Initialisation and SQS partial batch responses, shared by the Lambda handlers."""

import gc
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from pombo_functions import ON_LAMBDA
from pombo_functions.container import Container

Payload = dict[str, Any]
Handler = Callable[[Payload, Any], Any]


def create_lambda_handler(handler_factory: Callable[[Container], Handler], *preloaded_services: str) -> Handler:
    """Returns a Lambda handler that delegates to the result of `handler_factory`, which is called once.

    On Lambda, the container, the handler and the AWS clients for DynamoDB and `preloaded_services` are created during
    the init phase. Elsewhere, they are created on the first invocation.
    """

    @cache
    def get_handler() -> Handler:
        container = Container.from_environment()
        for service in ("dynamodb", *preloaded_services):
            container.aws_clients.get_client(service)
        return handler_factory(container)

    if ON_LAMBDA:
        # Lambda allocates more CPU during the init phase than the memory size provides afterwards.
        get_handler()
        gc.freeze()
        gc.enable()
    return lambda event, context: get_handler()(event, context)


def report_batch_failures(message_ids: Iterable[str]) -> Payload:
    return {"batchItemFailures": [{"itemIdentifier": message_id} for message_id in message_ids]}
