from contextlib import ExitStack
from itertools import count

import pytest

from labelscore.local import evaluate
from labelscore.models.options import Options
from labelscore.sources import source
from tests.support.scoring import as_lines, write


@pytest.fixture
def evaluated(tmp_path, monkeypatch):
    """Gives a project's evaluation. With `block_bytes`, in blocks of about that size."""
    numbers = count()

    def run(project, block_bytes=source.BLOCK_BYTES, **options):
        monkeypatch.setattr(source, "BLOCK_BYTES", block_bytes)
        path = write(tmp_path / f"{next(numbers)}.jsonl", as_lines(project))
        return stack.enter_context(evaluate(str(path), {}, Options(**options)))

    with ExitStack() as stack:
        yield run
