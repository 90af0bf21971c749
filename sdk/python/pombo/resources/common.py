"""Base types shared by all API responses."""

from typing import Literal

from msgspec import Struct

MASK = "********"
"""Replaces a secret value in a response. Sending it back in a PATCH keeps the stored value."""
_SECRET_FIELDS = ("signing_secret", "key", "token", "console_url")


class Resource(Struct, tag_field="object"):
    id: str

    def __repr__(self) -> str:
        """Masks secret fields, because applications often log whole objects."""
        fields = {name: getattr(self, name) for name in self.__struct_fields__}
        formatted_fields = (
            f"{name}={MASK if value and name in _SECRET_FIELDS else value!r}" for name, value in fields.items()
        )
        return f"{type(self).__name__}({', '.join(formatted_fields)})"


class Page[T](Struct, tag_field="object", tag="list"):
    data: list[T]
    has_more: bool
    next_cursor: str | None


class Deleted(Struct):
    object: str
    id: str
    deleted: bool


class Problem(Struct):
    type: str
    code: str
    message: str
    param: str | None
    request_id: str


class ErrorAnswer(Struct):
    error: Problem


class Refusal(Struct):
    code: str
    message: str


class Health(Struct):
    status: Literal["ok"]
