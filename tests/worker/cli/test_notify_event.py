from functools import partial

import pytest

from labelscore.errors import InputError
from labelscore.models.options import Options
from worker.cli.notify_channels import under_source_root
from worker.cli.notify_event import compose_event


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / "root" / "sub").mkdir(parents=True)
    for name in ("outside.json", "root/top.json", "root/sub/p.json"):
        (tmp_path / name).touch()
    (tmp_path / "root" / "sub" / "link.json").symlink_to(tmp_path / "outside.json")
    monkeypatch.chdir(tmp_path / "root" / "sub")
    return tmp_path / "root"


def compose(root, source=None, agent=None, predictions=(), project="p"):
    locate = partial(under_source_root, root=root)
    sources = None if source is None else [source]
    return compose_event(
        locate, {"project_id": project}, sources, agent, list(predictions), Options()
    )


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("p.json", "sub/p.json"),
        ("../top.json", "top.json"),
        ("sub/p.json", "sub/p.json"),
        ("{root}/top.json", "top.json"),
        ("datasaur://abc", "datasaur://abc"),
    ],
)
def test_a_path_is_sent_relative_to_the_source_root(root, typed, sent, capsys):
    assert compose(root, typed.format(root=root)).source == sent
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("typed", ["../../outside.json", "link.json", "/no/such/file.json"])
def test_a_path_that_workers_would_not_read_is_refused(root, typed):
    with pytest.raises(InputError, match="outside the source root"):
        compose(root, typed)


def test_a_file_that_only_the_workers_may_have_is_sent_with_a_warning(root, capsys):
    assert compose(root, "elsewhere.json").source == "elsewhere.json"
    assert "elsewhere.json" in capsys.readouterr().err


def test_predictions_are_named_for_a_completion_and_need_no_name_for_an_agent(root):
    assert compose(root, "p.json", predictions=["m=p.json"]).predictions == {"m": "sub/p.json"}
    for typed in ("p.json", "m=p.json"):
        assert compose(root, agent="m", predictions=[typed]).predictions == "sub/p.json"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "either --source"),
        ({"source": "p.json", "agent": "m"}, "either --source"),
        ({"source": "p.json", "predictions": ["p.json"]}, "NAME=PATH"),
        ({"agent": "m", "predictions": ["p.json", "p.json"]}, "once"),
        ({"source": ""}, "source"),
        ({"source": "p.json", "project": "\x1b[2J"}, "project_id"),
    ],
)
def test_a_mistake_is_explained(root, given, message):
    with pytest.raises(InputError, match=message):
        compose(root, **given)
