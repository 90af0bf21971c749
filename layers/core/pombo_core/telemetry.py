"""Structured logging. The stack's metric filters count some of the log messages."""

import traceback
from typing import Any

import msgspec
from aws_lambda_powertools import Logger
from aws_lambda_powertools.logging.formatter import LambdaPowertoolsFormatter
from botocore.exceptions import BotoCoreError, ClientError

from pombo_core.model.errors import RejectedError, UnavailableError


class _BatchFormatter(LambdaPowertoolsFormatter):
    """Writes one log line per entry of the `each` extra. Separate log calls took a tenth of an attempt's CPU time."""

    def serialize(self, log: Any) -> str:
        if (batch := log.pop("each", None)) is None:
            return super().serialize(log)
        entries = [log | {key: value for key, value in fields.items() if value is not None} for fields in batch]
        return msgspec.json.Encoder().encode_lines(entries).decode().rstrip()


logger = Logger(service="pombo", logger_formatter=_BatchFormatter(utc=True, location=None))


def log_internal_error(message: str, error: BaseException, **fields: Any) -> None:
    """Omits the message of errors other than Pombo's and AWS's, since it can contain a URL or a secret."""
    error_text = (
        str(error) if isinstance(error, RejectedError | UnavailableError | ClientError | BotoCoreError) else None
    )
    stack_trace = "".join(traceback.format_tb(error.__traceback__))
    logger.error(message, extra={"fault": type(error).__name__, "error": error_text, "trace": stack_trace, **fields})
