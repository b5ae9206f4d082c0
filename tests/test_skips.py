import os
import subprocess
import sys
from pathlib import Path


def test_a_run_without_the_servers_ends_by_saying_what_it_skipped():
    environment = os.environ | {"CI": "", "PATH": ""}
    command = [sys.executable, "-m", "pytest", "-q", "tests/worker/queue/test_transport.py"]

    run = subprocess.run(
        command, cwd=Path(__file__).parents[1], env=environment, capture_output=True, text=True
    )

    ending = run.stdout[run.stdout.index("NOT everything was tested") :]
    assert "redis-server is not installed." in ending
    assert "apt-get install redis-server" in ending
