"""Routes for event types. As in Svix, schemas are documentation only: messages are not validated against them."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any, ClassVar

from msgspec import Struct
from pydantic import AfterValidator
lazy from jsonschema import Draft7Validator
lazy from jsonschema.exceptions import SchemaError

from pombo.json_depth import MAX_DEPTH, is_value_too_deep
from pombo_core.catalogue.overlay import EventTypeContent, EventTypeRecord, list_latest_examples
from pombo_core.model.errors import ConflictError, InvalidInputError
from pombo_functions.api.routes.event_types import EventTypeBody
from pombo_functions.router import RouteResponse
from pombo_functions.svix import views
from pombo_functions.svix.context import RequestContext
from pombo_functions.svix.inputs import Name, SvixBody, SvixQuery
from pombo_functions.svix.paging import OrderedQuery, Paginator, create_in_memory_reader
from pombo_functions.svix.routing import Json, route

_ALL_FIELDS = ("description", "archived", "deprecated", "feature_flag", "schemas")


def _validate_schemas(schemas: Any) -> Any:
    if not (isinstance(schemas, dict) and all(isinstance(schema, dict) for schema in schemas.values())):
        raise ValueError('must map each version to a JSON Schema, such as {"1": {"type": "object"}}')
    for version, schema in schemas.items():
        if is_value_too_deep(schema):
            raise ValueError(f"has a version {version[:20]} that is nested more than {MAX_DEPTH} deep")
        try:
            Draft7Validator.check_schema(schema)
        except SchemaError as error:
            message = f"must contain valid JSON Schemas, but version {version[:20]} is invalid at {error.json_path}"
            raise ValueError(message) from None
        except RecursionError:  # `re.compile` is recursive, and has no limit of its own.
            raise ValueError("has a regular expression whose groups are nested too deeply") from None
    return schemas


class EventTypePatch(SvixBody):
    max_bytes = EventTypeBody.max_bytes
    size_limit_text = EventTypeBody.size_limit_text
    unsupported_fields: ClassVar[Mapping[str, str]] = {
        "groupName": "Types are grouped by the first word of their names."
    }
    error_field_names: ClassVar[Mapping[str, str]] = {"type": "name", "schema": "schemas", "example": "schemas"}

    description: str | None = None
    archived: bool | None = None
    deprecated: bool | None = None
    feature_flag: Name | None = None
    feature_flags: list[Name] | None = None
    schemas: Annotated[Any, AfterValidator(lambda value: value if value is None else _validate_schemas(value))] = None

    def to_changes(self, field_names: Collection[str] = _ALL_FIELDS) -> dict[str, Any]:
        flags = {self.feature_flag, *(self.feature_flags or ())} - {None}
        if len(flags) > 1:
            raise InvalidInputError(
                "unsupported_field",
                f"featureFlags: {len(flags)} flags were sent, but an event type can have only one.",
                param="featureFlags",
            )
        flag_change = {"feature_flag": next(iter(flags), None)}
        examples = list_latest_examples(self.schemas)
        changes_by_field: dict[str, dict[str, Any]] = {
            "description": {"description": self.description or ""},
            "archived": {"archived": bool(self.archived)},
            "deprecated": {"deprecated": bool(self.deprecated)},
            "feature_flag": flag_change,
            "feature_flags": flag_change,
            # The console's test sends use `example`.
            "schemas": {"schema_versions": self.schemas or None} | ({"example": examples[0]} if examples else {}),
        }
        return {
            internal_name: value
            for name in field_names
            for internal_name, value in changes_by_field.get(name, {}).items()
        }


class EventTypeUpdate(EventTypePatch):
    description: str


class EventTypeIn(EventTypeUpdate):
    name: str


class ListQuery(OrderedQuery):
    include_archived: bool = False
    with_content: bool = False


class DeleteQuery(SvixQuery):
    expunge: bool = False


class _EventTypeCreation(Struct):
    """Stored under an idempotency key, so that a retry can distinguish the type it created from an existing one."""

    name: str


@route("GET", "/event-type", name="svix_list_event_types")
def list_event_types(context: RequestContext, query: ListQuery) -> Json:
    event_type_service = context.container.event_type_service
    records = [record for record in event_type_service.list_all() if query.include_archived or not record.archived]

    def get_name(record: EventTypeRecord) -> str:
        return record.id

    def serialize_items(batch: list[EventTypeRecord]) -> Iterator[Json]:
        contents = event_type_service.get_contents(batch) if query.with_content else [EventTypeContent()] * len(batch)
        return map(views.serialize_event_type, batch, contents, strict=True)

    return Paginator(
        create_in_memory_reader(records, get_name), get_name, serialize_items, None, ascending=True
    ).build_page(query, context.clock)


@route("POST", "/event-type", status=201, name="svix_create_event_type")
def create_event_type(context: RequestContext, body: EventTypeIn) -> Json:
    event_type_service = context.container.event_type_service
    changes = body.to_changes()
    if (
        (earlier_creation := context.idempotency_scope.find_result(_EventTypeCreation))
        and (created_type := event_type_service.find(earlier_creation.name))
        and not created_type.archived
    ):
        return _serialize_with_content(context, created_type)
    if (existing_type := event_type_service.find(body.name)) and not existing_type.archived:
        raise ConflictError(
            "event_type_exists", f"The event type {existing_type.id} already exists. Use PUT or PATCH to update it."
        )
    context.idempotency_scope.get_or_create(_EventTypeCreation(body.name))
    return _serialize_with_content(
        context, event_type_service.upsert(body.name, changes, context.actor, must_be_new=True)
    )


@route("GET", "/event-type/<name>", name="svix_get_event_type")
def get_event_type(context: RequestContext, name: str) -> Json:
    return _serialize_with_content(context, context.container.event_type_service.get(name))


@route("PUT", "/event-type/<name>", name="svix_put_event_type")
def put_event_type(context: RequestContext, name: str, body: EventTypeUpdate) -> RouteResponse:
    event_type_service = context.container.event_type_service
    status = 200 if event_type_service.find(name) else 201
    return RouteResponse(
        status, _serialize_with_content(context, event_type_service.upsert(name, body.to_changes(), context.actor))
    )


@route("PATCH", "/event-type/<name>", name="svix_patch_event_type")
def patch_event_type(context: RequestContext, name: str, body: EventTypePatch) -> Json:
    event_type_service = context.container.event_type_service
    return _serialize_with_content(
        context,
        event_type_service.upsert(
            event_type_service.get(name).id, body.to_changes(body.model_fields_set), context.actor
        ),
    )


@route("DELETE", "/event-type/<name>", status=204, name="svix_delete_event_type")
def delete_event_type(context: RequestContext, name: str, query: DeleteQuery) -> None:
    """A type defined in the settings would reappear if it were expunged, so it is archived instead."""
    if query.expunge and not context.settings.catalogue.find(name):
        context.container.event_type_service.remove(name, context.actor)
    else:
        context.container.event_type_service.archive(name, context.actor)


def _serialize_with_content(context: RequestContext, record: EventTypeRecord) -> Json:
    return views.serialize_event_type(record, context.container.event_type_service.get_contents([record])[0])
