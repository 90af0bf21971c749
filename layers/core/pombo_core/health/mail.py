"""Sends a notification through SES, or to the operator's alarm topic if SES rejects it permanently."""

from typing import Any

from botocore.exceptions import ClientError

from pombo_core.telemetry import log_internal_error

_PERMANENT_ERROR_CODES = {
    "AccessDenied",
    "AccessDeniedException",
    "AccountSuspendedException",
    "BadRequestException",
    "MailFromDomainNotVerifiedException",
    "MessageRejected",
    "NotFoundException",
}


class Mailer:
    def __init__(self, ses: Any, sender: str | None, sns: Any, topic_arn: str) -> None:
        self._ses = ses
        self._sender = sender
        self._sns = sns
        self._topic_arn = topic_arn

    def send_to_member(self, address: str, subject: str, text: str) -> None:
        content = {"Simple": {"Subject": {"Data": subject}, "Body": {"Text": {"Data": text, "Charset": "UTF-8"}}}}
        try:
            self._ses.send_email(FromEmailAddress=self._sender, Destination={"ToAddresses": [address]}, Content=content)
        except ClientError as error:
            if (code := error.response["Error"]["Code"]) not in _PERMANENT_ERROR_CODES:
                raise
            log_internal_error("SES refused a notice", error)
            self.send_to_operator(subject, f"SES refused this notice for {address} ({code}).\n\n{text}")

    def send_to_operator(self, subject: str, text: str) -> None:
        self._sns.publish(TopicArn=self._topic_arn, Subject=subject, Message=text)
