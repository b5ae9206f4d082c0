"""Scoring under a memory cap."""

import os
import resource
import subprocess

from labelscore import limits
from tests.support.processes import COMMAND

MEMORY_CAP = 512 * limits.MIB


def refusal_under_memory_cap(path, cap=MEMORY_CAP):
    """What `score` says of bad input. Only Linux enforces the cap."""
    done = subprocess.run(
        [*COMMAND, "score", str(path)],
        # Each of its threads reserves address space, which the cap counts.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 2, done.stderr
    return done.stderr
