"""Projects and predictions that are Python objects, not files."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import msgspec

from labelscore.errors import InputError
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources import native
from labelscore.sources.outputs import read_outputs
from labelscore.sources.source import Labels, Source

_NATIVE = {"documents", "questions", "label_sets", "answers", "spans"}


def open_project(data: object, options: Options) -> Source:
    if _is_native(data):
        return native.open_json(_encode(data), options)
    source: Source = import_module("labelscore.sources.table").open_frame(data, options)
    return source


def read_predictions(data: Any, options: Options, warnings: Warnings) -> Labels:
    first = data[0] if isinstance(data, list | tuple) and data else data
    if _is_native(first):
        return native.read_json_predictions(_encode(data), options, warnings)
    if first is not data and (not isinstance(first, Mapping) or set(first) == {"label", "score"}):
        return read_outputs(data, warnings)
    table = import_module("labelscore.sources.table")
    labels: Labels = table.read_frame_predictions(data, options, warnings)
    return labels


def _is_native(data: object) -> bool:
    return isinstance(data, Mapping) and not _NATIVE.isdisjoint(data)


def _encode(data: object) -> bytes:
    try:
        return msgspec.json.encode(data, enc_hook=lambda array: array.tolist())
    except (TypeError, AttributeError) as error:
        raise InputError(f"it holds something that JSON cannot: {error}.") from None
