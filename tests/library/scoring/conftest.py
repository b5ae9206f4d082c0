import pytest

from tests.support.scoring import score, write


@pytest.fixture
def scored(tmp_path):
    """Score a native project that is given as a dictionary."""
    return lambda project, **options: score(write(tmp_path / "p.json", project), **options)
