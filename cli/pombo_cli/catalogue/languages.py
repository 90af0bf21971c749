"""Emitters of TypeScript and Python type declarations."""

import json
import keyword
import re
from collections.abc import Sequence
from typing import Any

from pombo_cli.catalogue.type_generation import Field

_GENERATED_NOTICE = "Written by `pombo catalogue types`. Run it again rather than edit this file."
_IDENTIFIER_PATTERN = re.compile(r"(?!__)[A-Za-z_][A-Za-z0-9_]*")


class TypeScriptEmitter:
    reserved_names: tuple[str, ...] = ("Array", "Record")

    def __init__(self) -> None:
        self._declarations = [f"// {_GENERATED_NOTICE}"]

    def format_scalar(self, json_type: str) -> str:
        return {"integer": "number", "any": "unknown"}.get(json_type, json_type)

    def format_literal(self, value: Any) -> str | None:
        return None if isinstance(value, dict | list) else json.dumps(value)

    def format_array(self, item_type: str) -> str:
        return f"{item_type}[]" if _IDENTIFIER_PATTERN.fullmatch(item_type) else f"Array<{item_type}>"

    def format_mapping(self, value_type: str) -> str:
        return f"{{ [key: string]: {value_type} }}"  # Unlike Record, this may be recursive.

    def declare_record(self, name: str, fields: Sequence[Field], description: str) -> None:
        lines = [f"{self._format_comment(description)}export interface {name} {{"]
        for field in fields:
            key = field.name if _IDENTIFIER_PATTERN.fullmatch(field.name) else json.dumps(field.name)
            lines.append(
                f"{self._format_comment(field.description, '  ')}  {key}{'' if field.required else '?'}: {field.type};"
            )
        self._declarations.append("\n".join([*lines, "}"]))

    def declare_alias(self, name: str, expression: str, description: str) -> None:
        self._declarations.append(f"{self._format_comment(description)}export type {name} = {expression};")

    def render_file(self) -> str:
        return "\n\n".join(self._declarations) + "\n"

    def _format_comment(self, text: str, indent: str = "") -> str:
        return f"{indent}/** {text.replace('*/', '* /')} */\n" if text else ""


class PythonEmitter:
    reserved_names: tuple[str, ...] = ("Any", "Literal", "Never", "NotRequired", "TypeAlias", "TypedDict")
    _BUILT_IN_NAMES = ("str", "int", "float", "bool", "list", "dict", "None")

    def __init__(self) -> None:
        self._declarations: list[str] = []
        self._defined_names = {*self.reserved_names, *self._BUILT_IN_NAMES, "True", "False"}

    def format_scalar(self, json_type: str) -> str:
        names = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
        return names.get(json_type, json_type.title())

    def format_literal(self, value: Any) -> str | None:
        if isinstance(value, str):
            return f"Literal[{value!a}]"
        return f"Literal[{value}]" if isinstance(value, int) else None

    def format_array(self, item_type: str) -> str:
        return f"list[{item_type}]"

    def format_mapping(self, value_type: str) -> str:
        return f"dict[str, {value_type}]"

    def declare_record(self, name: str, fields: Sequence[Field], description: str) -> None:
        use_class_syntax = bool(fields) and all(self._can_be_attribute(field.name) for field in fields)
        lines = [
            self._format_comment(description)
            + (f"class {name}(TypedDict):" if use_class_syntax else f'{name} = TypedDict("{name}", {{')
        ]
        for field in fields:
            annotation = (
                self._quote_forward_reference(field.type)
                if field.required
                else f"NotRequired[{self._quote_forward_reference(field.type)}]"
            )
            member = f"{field.name}: {annotation}" if use_class_syntax else f"{field.name!a}: {annotation},"
            lines.append(f"{self._format_comment(field.description, '    ')}    {member}")
        self._declarations.append("\n".join(lines if use_class_syntax else [*lines, "})"]))
        self._defined_names.add(name)

    def declare_alias(self, name: str, expression: str, description: str) -> None:
        annotation = self._quote_forward_reference(expression)
        self._declarations.append(f"{self._format_comment(description)}{name}: TypeAlias = {annotation}")
        if annotation == expression:
            self._defined_names.add(name)

    def render_file(self) -> str:
        body = "\n\n\n".join(self._declarations)
        imported_names = ", ".join(name for name in self.reserved_names if re.search(rf"\b{name}\b", body))
        return f'"""{_GENERATED_NOTICE}"""\n\nfrom typing import {imported_names}\n\n\n{body}\n'

    def _quote_forward_reference(self, expression: str) -> str:
        """Quote `expression` if it names a type that is not declared yet, as a recursive type does."""
        without_strings = re.sub(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""", "", expression)
        return (
            expression if set(_IDENTIFIER_PATTERN.findall(without_strings)) <= self._defined_names else repr(expression)
        )

    def _can_be_attribute(self, name: str) -> bool:
        return (
            bool(_IDENTIFIER_PATTERN.fullmatch(name))
            and not keyword.iskeyword(name)
            and name not in self._defined_names
        )

    def _format_comment(self, text: str, indent: str = "") -> str:
        # The colon keeps a text that begins with `type:` from being read as a type comment.
        return f"{indent}#: {text}\n" if text else ""
