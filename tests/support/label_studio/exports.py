"""Tasks and their parts, as Label Studio exports them."""

# A labeling configuration, so that "angry" is a class even where the reviewer never chose it.
TONES = (
    '<View><Text name="text" value="$text"/><Choices name="tone" toName="text">'
    '<Choice value="calm"/><Choice value="angry"/></Choices></View>'
)


def task(*annotations, id=1, predictions=(), **data):
    return {
        "id": id,
        "data": data or {"text": "Ada left Oslo"},
        "annotations": list(annotations),
        "predictions": list(predictions),
    }


def annotation(by, *result, day=1, **fields):
    """`by` is a user number, or the local part of an address."""
    person = by if isinstance(by, int) else {"email": f"{by}@example.org"}
    when = f"2025-01-{day:02}T00:00:00Z"
    return {"completed_by": person, "result": list(result), "updated_at": when, **fields}


def truth(*result, by="reviewer", **fields):
    return annotation(by, *result, ground_truth=True, **fields)


def prediction(version, *result, **fields):
    return {"model_version": version, "result": list(result), **fields}


def choice(*chosen, name="tone", **item):
    return _item("choices", name, {"choices": list(chosen)}, item)


def taxonomy(*paths, name="area"):
    return _item("taxonomy", name, {"taxonomy": list(paths)}, {})


def span(start, end, *labels, text=None, name="entities", **item):
    quoted = {} if text is None else {"text": text}
    return _item(
        "labels", name, {"start": start, "end": end, **quoted, "labels": list(labels)}, item
    )


def _item(type_, name, value, item):
    return {"type": type_, "from_name": name, "to_name": "text", "value": value, **item}
