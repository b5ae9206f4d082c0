"""The contracts as JSON Schemas, for other programs. docs/schemas holds a copy of each.

They describe the form to write. The readers also forgive other letter case, and nulls.
"""

from collections.abc import Callable
from typing import Any

import msgspec
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from labelscore.models.documents import PredictedDocument, ProjectDocument
from labelscore.models.header import Header
from labelscore.models.remarks import ResultWithFindings
from schemas.events import Announcement, Event

Schema = dict[str, Any]


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        """Such a title only repeats the field's name."""
        return False


def json_schema(name: str) -> Schema:
    """Build the JSON Schema that has this name, such as "event" or "result"."""
    schema = _SCHEMAS[name]()
    definitions = schema.pop("$defs")
    head = {"$schema": _Generator.schema_dialect, "title": ""}
    return head | schema | {"title": f"labelscore {name}", "$defs": definitions}


def _project() -> Schema:
    header, document = _of_contract(Header), msgspec.json.schema(ProjectDocument)
    definitions = header["$defs"] | document.pop("$defs")
    return header | {
        "description": "A .json project. Without `documents`, the first line of a .jsonl project.",
        "properties": header["properties"] | {"documents": {"type": "array", "items": document}},
        "anyOf": [
            {"required": [field], "properties": {field: {"minItems": 1}}}
            for field in ("questions", "label_sets")
        ],
        "$defs": definitions,
    }


def _predictions() -> Schema:
    document = msgspec.json.schema(PredictedDocument)
    definitions = document.pop("$defs")
    whole = {
        "type": "object",
        "properties": {"documents": {"type": "array", "items": document}},
        "required": ["documents"],
    }
    description = "A .json file of one labeler's predictions, or one line of a .jsonl file."
    return {"description": description, "anyOf": [whole, document], "$defs": definitions}


def _event() -> Schema:
    # The contracts default `type`, for the sake of Python callers.
    return _of_contract(Event) | {"type": "object", "required": ["type"]}


def _of_contract(contract: Any, mode: JsonSchemaMode = "validation") -> Schema:
    return TypeAdapter(contract).json_schema(mode=mode, schema_generator=_Generator)


_SCHEMAS: dict[str, Callable[[], Schema]] = {
    "project": _project,
    "document": lambda: msgspec.json.schema(ProjectDocument),
    "predictions": _predictions,
    "event": _event,
    "announcement": lambda: _of_contract(Announcement, "serialization"),
    "result": lambda: _of_contract(ResultWithFindings, "serialization"),
}
