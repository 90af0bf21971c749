"""Reads event types from the `webhooks` section of an OpenAPI 3.1 document."""

from typing import Any

from pombo.catalogue.bundling import bundle_schema
from pombo.catalogue.documents import DocumentLoader, DocumentNode
from pombo.catalogue.entries import CatalogueEntry

_METHODS = ("post", "put", "patch")
_ENVELOPE_FIELDS = {"id", "type", "timestamp", "createdAt", "data"}


def read_webhook_entries(document_loader: DocumentLoader, document: DocumentNode) -> list[CatalogueEntry]:
    reader = _OpenApiReader(document_loader)
    webhooks = reader.resolve_member(document, "webhooks")
    if not isinstance(webhooks.value, dict):
        raise ValueError("it has no `webhooks` section, which requires OpenAPI 3.1 or later")
    has_envelope = document.value.get("x-pombo-envelope")
    if not isinstance(has_envelope, bool | None):
        raise ValueError("`x-pombo-envelope` must be true or false")
    entries = []
    for name in webhooks.value:
        try:
            entries.append(reader.read_entry(name, reader.resolve_member(webhooks, name), has_envelope))
        except ValueError as error:
            raise ValueError(f"{name!r}: {error}") from None
    return entries


class _OpenApiReader:
    def __init__(self, document_loader: DocumentLoader) -> None:
        self._document_loader = document_loader

    def resolve_member(self, node: DocumentNode, key: str) -> DocumentNode:
        return self._document_loader.dereference(_get_member(node, key))

    def read_entry(self, name: str, path_item: DocumentNode, has_envelope: bool | None) -> CatalogueEntry:
        operation = next(
            (
                candidate
                for method in _METHODS
                if (candidate := self.resolve_member(path_item, method)).value is not None
            ),
            path_item,
        )
        if operation is path_item or not isinstance(operation.value, dict):
            raise ValueError("it has no `post` operation")
        media_type = self._find_json_media_type(operation)
        schema = _get_member(media_type, "schema")
        example = self._find_example(media_type, self._document_loader.dereference(schema))
        fields = self._collect_properties(schema)
        if has_envelope is None and {"type", "data"} <= fields.keys() <= _ENVELOPE_FIELDS:
            raise ValueError(
                "its request body has the fields of Pombo's event envelope. At the top level of the document, set "
                "`x-pombo-envelope` to true if the body is the envelope, or to false if the whole body is the data"
            )
        if has_envelope and schema.value is not None:
            if "data" not in fields:
                raise ValueError("`x-pombo-envelope` is true, but its request body has no `data` property")
            schema = fields["data"]
        if has_envelope:
            example = example.get("data") if isinstance(example, dict) else None
            example = self._find_example(self._document_loader.dereference(schema)) if example is None else example
        metadata = path_item.value | operation.value
        return CatalogueEntry(
            name,
            metadata.get("summary") or "",
            metadata.get("description") or "",
            metadata.get("x-pombo-default", True),
            bundle_schema(self._document_loader, schema, is_standalone=False),
            example,
            metadata.get("deprecated", False),
        )

    def _find_json_media_type(self, operation: DocumentNode) -> DocumentNode:
        content = self.resolve_member(self.resolve_member(operation, "requestBody"), "content")
        if content.value is None:
            return content
        for media_type in content.value if isinstance(content.value, dict) else ():
            if media_type.partition(";")[0].strip().lower().endswith(("/json", "+json", "*/*")):
                return self.resolve_member(content, media_type)
        raise ValueError("its `requestBody` has no JSON content")

    def _find_example(self, *nodes: DocumentNode) -> Any:
        """Returns the first example found. `examples` is a mapping in a media type, and a list in a schema."""
        for node in nodes:
            if (example := _get_member(node, "example").value) is not None:
                return example
            examples = _get_member(node, "examples")
            if isinstance(examples.value, list) and examples.value:
                return examples.value[0]
            for name in examples.value if isinstance(examples.value, dict) else ():
                if (example := _get_member(self.resolve_member(examples, name), "value").value) is not None:
                    return example
        return None

    def _collect_properties(self, schema: DocumentNode) -> dict[str, DocumentNode]:
        """Returns the properties of `schema`, including those of its `allOf` branches."""
        properties: dict[str, DocumentNode] = {}
        stack = [schema]
        visited_ids: set[int] = set()
        while stack:
            if id((node := stack.pop()).value) in visited_ids:
                continue
            visited_ids.add(id(node.value))
            node = self._document_loader.dereference(node)
            all_of, own_properties = _get_member(node, "allOf"), _get_member(node, "properties")
            # A schema's own properties take precedence, then those of its last `allOf` branch.
            for name in own_properties.value if isinstance(own_properties.value, dict) else ():
                properties.setdefault(name, _get_member(own_properties, name))
            if isinstance(all_of.value, list):
                stack += [DocumentNode(subschema, all_of.file) for subschema in all_of.value]
        return properties


def _get_member(node: DocumentNode, key: str) -> DocumentNode:
    return DocumentNode(node.value.get(key) if isinstance(node.value, dict) else None, node.file)
