"""Tool declarations, kept small: an agent pays for them in every conversation."""

from functools import cache
from typing import Any

from mcp import types

from forestay.core.operation import Effect, Operation
from forestay.server import catalog

Schema = dict[str, Any]

# The daemon enforces bounds itself, and its errors explain them.
_KEPT_KEYWORDS = ("type", "description", "enum", "const", "default", "required")


@cache
def tool_list(core_only: bool) -> list[types.Tool]:
    return [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=input_schema(name),
            annotations=_annotations(tool),
        )
        for name, tool in catalog.tools().items()
        if not core_only or name in catalog.CORE_TOOLS
    ]


@cache
def input_schema(name: str) -> Schema:
    full = catalog.operations()[name].arguments.model_json_schema()
    schema = _compact(full, full.get("$defs", {}))
    schema["properties"]["project"] = {"type": "string"}
    return schema


def _annotations(tool: Operation) -> types.ToolAnnotations:
    return types.ToolAnnotations(
        read_only_hint=tool.effect is Effect.READ,
        destructive_hint=tool.effect is Effect.DESTRUCTIVE,
        open_world_hint=False,
    )


def _compact(schema: Schema, definitions: Schema) -> Schema:
    """Shrink a JSON schema: inline references, and drop "or null" and unneeded keywords."""
    compact = {key: schema[key] for key in _KEPT_KEYWORDS if schema.get(key) not in (None, "", [])}
    if "$ref" in schema:
        target = definitions[schema["$ref"].rpartition("/")[2]]
        return _compact(target | {"description": None}, definitions) | compact
    if "anyOf" in schema:
        choices = [_compact(one, definitions) for one in schema["anyOf"] if one != {"type": "null"}]
        return (choices[0] if len(choices) == 1 else {"anyOf": choices}) | compact
    if "items" in schema:
        compact["items"] = _compact(schema["items"], definitions)
    if "properties" in schema:
        # A model's docstring is written for readers of the code.
        compact.pop("description", None)
        fields = schema["properties"].items()
        compact["properties"] = {name: _compact(field, definitions) for name, field in fields}
    return compact
