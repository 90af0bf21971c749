"""Reads JSON, YAML and TOML files as JSON values, and resolves `$ref`s between them."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import msgspec
lazy from referencing import Registry
lazy from referencing.exceptions import Unresolvable
lazy from referencing.jsonschema import DRAFT202012
lazy from ruamel.yaml import YAML
lazy from ruamel.yaml.composer import MaxDepthExceededError
lazy from ruamel.yaml.constructor import SafeConstructor
lazy from ruamel.yaml.error import YAMLError

from pombo.json_depth import MAX_DEPTH, DepthError, check_depth, is_value_too_deep

MAX_VALUES = 5_000_000
"""The limit on values in a YAML file after alias expansion. A few lines can expand to billions of values."""
MAX_FILE_DEPTH = 2 * MAX_DEPTH
"""Allows a schema or an example of MAX_DEPTH inside an OpenAPI document."""

_TOO_DEEP_MESSAGE = f"it is nested more than {MAX_FILE_DEPTH} deep"
# Each closing delimiter is optional, so that an unterminated string is scanned only once.
_TOML_STRING_OR_COMMENT = re.compile(
    rb"""
      "{3} (?: \\. | [^"\\] | "(?!"{2}) )*+ "{0,5}
    | '{3} (?: [^'] | '(?!'{2}) )*+ '{0,5}
    | " (?: \\. | [^"\\\n] )*+ "?
    | ' [^'\n]*+ '?
    | \# [^\n]*+
    """,
    re.DOTALL | re.VERBOSE,
)


class DocumentNode(NamedTuple):
    """A value, with the file that its `$ref`s are relative to."""

    value: Any
    file: Path


class DocumentLoader:
    """Loads and caches files, so that two `$ref`s to the same location resolve to the same object."""

    def __init__(self) -> None:
        self._cache: dict[Path, Any] = {}

    def load(self, path: Path) -> DocumentNode:
        if (file := path.resolve()) not in self._cache:
            # Converts dates to strings, which is how JSON represents them and how a schema validates them.
            self._cache[file] = msgspec.to_builtins(_parse_file(path), str_keys=True)
        return DocumentNode(self._cache[file], file)

    def resolve_reference(self, reference: object, file: Path) -> DocumentNode:
        if not isinstance(reference, str):
            raise ValueError(f"`$ref` must be a string, not {type(reference).__name__}")
        url = urlsplit(reference)
        if url.scheme or url.netloc:
            raise ValueError(
                f"{reference} is a URL, and remote references are not fetched. "
                f"Save it in the directory of {file.name} and use its path"
            )
        try:
            document = self.load(file.parent / unquote(url.path) if url.path else file)
        except (OSError, ValueError) as error:
            raise ValueError(f"cannot read {reference}, which {file.name} refers to: {error}") from None

        resolver = Registry().with_resource("", DRAFT202012.create_resource(document.value)).resolver()
        try:
            return DocumentNode(resolver.lookup(f"#{url.fragment}").contents, document.file)
        except Unresolvable, ValueError, TypeError, AttributeError:
            raise ValueError(f"{file.name} refers to {reference}, which does not exist") from None

    def dereference(self, node: DocumentNode) -> DocumentNode:
        """Resolves a chain of `$ref`s. The sibling keys of a `$ref` override those of its target, as in OpenAPI."""
        visited_ids: set[int] = set()
        sibling_keys: dict[str, Any] = {}
        while isinstance(node.value, dict) and "$ref" in node.value:
            if id(node.value) in visited_ids:
                raise ValueError(f"{node.value['$ref']} refers to itself")
            visited_ids.add(id(node.value))
            sibling_keys = {key: value for key, value in node.value.items() if key != "$ref"} | sibling_keys
            node = self.resolve_reference(node.value["$ref"], node.file)
        return (
            DocumentNode(node.value | sibling_keys, node.file)
            if sibling_keys and isinstance(node.value, dict)
            else node
        )


def _parse_file(path: Path) -> Any:
    language = {".json": "JSON", ".yaml": "YAML", ".yml": "YAML"}.get(path.suffix.lower(), "TOML")
    if not (document := path.read_bytes()).strip():
        raise ValueError("it is empty")
    try:
        if language == "TOML":
            check_depth(_TOML_STRING_OR_COMMENT.sub(b"", document), MAX_FILE_DEPTH)
            parsed = tomllib.loads(document.decode("utf-8-sig"))
        else:
            parsed = json.loads(check_depth(document, MAX_FILE_DEPTH)) if language == "JSON" else _parse_yaml(document)
    except DepthError, RecursionError:
        # tomllib raises RecursionError for a dotted key with more parts than the recursion limit.
        raise ValueError(_TOO_DEEP_MESSAGE) from None
    except ValueError as error:
        raise ValueError(f"it cannot be read as {language}: {error}") from None
    # TOML's dotted keys and YAML's aliases add depth that the parsers' limits do not count.
    if is_value_too_deep(parsed, MAX_FILE_DEPTH):
        raise ValueError(_TOO_DEEP_MESSAGE)
    return parsed


def _parse_yaml(document: bytes) -> Any:
    """Parses YAML 1.2, which OpenAPI recommends: `no` and `12:30` are strings."""

    class StringDateConstructor(SafeConstructor):
        merge_depth = 0

        def flatten_mapping(self, node: Any) -> None:
            """Recurses once per `<<` merge key in a chain, which `max_depth` does not count."""
            if self.merge_depth > MAX_FILE_DEPTH:
                raise DepthError
            self.merge_depth += 1
            super().flatten_mapping(node)
            self.merge_depth -= 1

    StringDateConstructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
    # The C parser rejects valid documents, such as `{url: https://example.com}`.
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = StringDateConstructor
    yaml.max_depth = MAX_FILE_DEPTH + 1  # It counts a scalar as a level.
    try:
        root = yaml.load(document)
    except MaxDepthExceededError:
        raise DepthError from None
    except TypeError:
        raise ValueError("a mapping key is a nested collection, and JSON allows only strings") from None
    except YAMLError as error:
        raise ValueError(" ".join(str(error).replace('in "<byte string>", ', "at ").split())) from None
    stack, value_count = [root], 0
    while stack:
        if isinstance(value := stack.pop(), dict | list):
            stack += value.values() if isinstance(value, dict) else value
            if (value_count := value_count + len(value)) > MAX_VALUES:
                raise ValueError(f"with its aliases expanded, it has more than {MAX_VALUES:,} values")
    return root
