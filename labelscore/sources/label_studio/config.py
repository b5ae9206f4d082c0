"""A project's labeling configuration: the XML that declares its controls."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import ParseError, fromstring

from labelscore.errors import InputError
from labelscore.models.header import DeclaredClass
from labelscore.sources.label_studio.controls import NOT_TEXT, PER_REGION, Control, path_id


def declared_controls(label_config: str) -> dict[str, Control]:
    """Parse a configuration into its controls, by name and in its order."""
    try:
        root = fromstring(label_config)
        # Label Studio reads tags and attributes in any letter case.
        for tag in root.iter():
            tag.tag = tag.tag.lower()
            tag.attrib = {name.lower(): value for name, value in tag.items()}
        objects = {tag.get("name"): tag for tag in root.iter() if not _is_control(tag)}
        return {
            tag.attrib["name"]: _control(tag, objects.get(tag.get("toname")), conditional)
            for tag, conditional in _controls(root, conditional=False)
        }
    except (ParseError, ValueError, RecursionError) as error:
        raise InputError(f"its labeling configuration cannot be read: {error}.") from None


def _is_control(tag: Element) -> bool:
    # A filter only searches the labels of another control.
    return "name" in tag.attrib and "toname" in tag.attrib and tag.tag != "filter"


def _controls(tag: Element, *, conditional: bool) -> Iterator[tuple[Element, bool]]:
    """Yield each control, and whether it is shown only after some other answer."""
    conditional = conditional or "visiblewhen" in tag.attrib
    # A repeater's controls are templates: those made from them are met in the annotations.
    if tag.tag == "repeater":
        return
    if _is_control(tag):
        yield tag, conditional
    for child in tag:
        yield from _controls(child, conditional=conditional)


def _control(tag: Element, shown: Element | None, conditional: bool) -> Control:
    control = Control(
        name=tag.attrib["name"],
        type=tag.tag,
        multiple=tag.tag == "choices" and tag.get("choice") == "multiple",
        # Where a question was hidden, leaving it empty was right.
        required=_is_set(tag, "required") and not conditional,
    )
    # Otherwise each task, or another server, brings options of its own.
    if "value" not in tag.attrib and "apiurl" not in tag.attrib:
        control.options = list({option.id: option for option in _options(tag, [])}.values())
    if shown is not None:
        control.field = shown.get("value", "").removeprefix("$")
        if tag.tag == "labels" and shown.tag != "text":
            control.problem = NOT_TEXT
    if _is_set(tag, "perregion") or _is_set(tag, "peritem"):
        control.problem = PER_REGION
    return control


def _options(tag: Element, above: list[str]) -> Iterator[DeclaredClass]:
    for child in tag:
        path = above
        # Results hold an option's alias, where it has one.
        if child.tag in ("choice", "label") and (id_ := child.get("alias") or child.get("value")):
            path = [*above, id_]
            yield DeclaredClass(
                id=path_id(path), name=child.get("value"), parent=path_id(above) or None
            )
        yield from _options(child, path)


def _is_set(tag: Element, attribute: str) -> bool:
    return tag.get(attribute, "").lower() == "true"
