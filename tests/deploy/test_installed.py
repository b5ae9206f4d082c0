"""labelscore as a user installs it: outside the checkout, with only its declared dependencies."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.servers import missing

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """What the Dockerfile copies, and no more."""
    folder = tmp_path_factory.mktemp("source")
    stage = (ROOT / "deploy/Dockerfile").read_text().split("\nFROM ")[1]
    copies = [line.split()[1:-1] for line in stage.splitlines() if line.startswith("COPY")]
    for name in (name for names in copies for name in names):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name)
        else:
            shutil.copy(ROOT / name, folder)
    shutil.copy(ROOT / ".gitignore", folder)
    return folder


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


def install(programs, requirement):
    run(programs / "pip", "uninstall", "--yes", "labelscore")
    constraints = ["--constraint", ROOT / "constraints.txt"]
    run(programs / "pip", "install", "--no-compile", *constraints, requirement)


def run_demo(programs, folder, path):
    for name in ("tasks", "worker", "schemas"):
        (folder / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")

    done = run(programs / "labelscore", "demo", cwd=folder, env=os.environ | {"PATH": path})

    assert "triage-agent" in done.stdout
    assert "gazetteer" in done.stdout
    assert list(processes_of(programs)) == []
    return done


def processes_of(programs):
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("PATH", "").startswith(str(programs)):
                yield process


def test_the_demo_runs_from_a_wheel_with_no_redis_server(source, programs, tmp_path):
    run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    install(programs, next(tmp_path.glob("*.whl")))

    assert not (programs / "redis-server").exists()
    run_demo(programs, tmp_path, path=str(programs))


def test_the_demo_runs_from_a_git_url(source, programs, tmp_path):
    git = [shutil.which("git") or missing("git"), "-C", source]
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, *author, "commit", "--no-gpg-sign", "--message", "Source")
    install(programs, f"git+{source.as_uri()}")

    run_demo(programs, tmp_path, path=f"{programs}{os.pathsep}{os.environ['PATH']}")


def test_the_library_installs_alone_and_works_beside_a_users_own_modules(source, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "environment")
    programs = tmp_path / "environment" / "bin"
    install(programs, source / "labelscore")
    (tmp_path / "tasks.py").write_text("MINE = True")
    (tmp_path / "schemas").mkdir()
    (tmp_path / "t.csv").write_text("gold,model\na,a\nb,a\n")
    script = (
        "import importlib.util as util, labelscore, tasks\n"
        "evaluation = labelscore.score('t.csv', reviewer='gold')\n"
        "assert '<table' in evaluation._repr_html_()\n"
        "assert 'main score' in str(evaluation)\n"
        "[evaluation.save(name) for name in ('t.xlsx', 't.svg')]\n"
        "[evaluation.analyse(name) for name in ('errors', 'agreement')]\n"
        "print(evaluation.scores.accuracy, tasks.MINE)\n"
        "print(*map(util.find_spec, ['worker', 'celery', 'redis', 'sqlalchemy', 'fastapi']))"
    )

    printed = run(programs / "python", "-c", script, cwd=tmp_path).stdout.split()

    assert printed == ["0.5", "True", *["None"] * 5]
    assert "labelscore-core" in run(programs / "pip", "list").stdout
