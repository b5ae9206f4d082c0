import re
from pathlib import Path

from pydantic import TypeAdapter

from labelscore.sources.remote.settings import RemoteSettings
from schemas.settings import Settings

ROOT = Path(__file__).parents[2]
ROW = re.compile(r"^\| `([A-Z0-9_]+)` \| (.*?) \|", re.MULTILINE)


def documented():
    return dict(ROW.findall((ROOT / "docs/settings.md").read_text()))


def fields():
    return {
        variable: field
        for group in (Settings, RemoteSettings)
        for variable, field in zip(group().as_variables(), group.model_fields.values(), strict=True)
    }


def test_the_page_lists_every_setting_and_no_other():
    assert set(documented()) == set(fields())


def test_the_page_gives_each_default_that_is_a_plain_value():
    for variable, field in fields().items():
        if isinstance(field.default, str | int | float):
            shown = documented()[variable].strip("`")
            assert TypeAdapter(field.annotation).validate_python(shown) == field.default, variable


def test_no_message_page_or_manifest_names_a_setting_that_does_not_exist():
    patterns = ["README.md", "docs/**/*.md", "deploy/**/*.yaml", "deploy/Dockerfile"]
    patterns += [f"{package}/**/*.py" for package in ("labelscore", "schemas", "tasks", "worker")]

    named = {
        variable
        for pattern in patterns
        for path in ROOT.glob(pattern)
        for variable in re.findall(r"\bLABELSCORE_[A-Z0-9_]*[A-Z]\b", path.read_text())
    }

    assert named <= set(fields())
