"""Finds the workspaces whose data an ingest message holds, even if the message is malformed."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from pombo.json_depth import check_depth
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.settings import SesSource
from pombo_core.publishing import ses

_FIELDS_DECODER = msgspec.json.Decoder(dict[str, msgspec.Raw])
_WORKSPACE_FIELD = re.compile(rb'"workspace"\s*:\s*"\s*([^"\s]+)')


def find_workspace_ids(body: str, ses_source: SesSource | None) -> set[str]:
    """Returns the workspace ids in `body`. Only an SES notification of received mail can have more than one."""
    document = body.removeprefix("\N{BYTE ORDER MARK}").encode()
    try:
        fields = _FIELDS_DECODER.decode(check_depth(document))
        if "detail" in fields and "workspace" not in fields:
            document = bytes(fields["detail"])
            fields = _FIELDS_DECODER.decode(document)
        if "workspace" in fields:
            return {str(msgspec.json.decode(fields["workspace"])).strip()}
    except msgspec.DecodeError:
        return {workspace_id.decode() for workspace_id in _WORKSPACE_FIELD.findall(document)[:1]}
    return _find_mail_workspace_ids(document, ses_source) if ses_source else set()


def _find_mail_workspace_ids(document: bytes, source: SesSource) -> set[str]:
    with suppress(InvalidInputError):
        return {
            event.workspace_id
            for event in ses.extract_mail_events(document, source)
            if not isinstance(event, InvalidInputError)
        }
    with suppress(msgspec.DecodeError, LookupError, TypeError):
        record: Any = msgspec.json.decode(document)
        return set(record["mail"]["tags"][source.workspace_tag])
    return set()
