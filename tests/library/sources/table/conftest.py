import pytest

from tests.support.scoring import score, write


@pytest.fixture
def scored(tmp_path):
    """Score a CSV file's text. With predictions, only they are scored, as the labeler "new"."""

    def run(content, predictions=None, **options):
        files = predictions and {"new": write(tmp_path / "new.csv", predictions)}
        filters = predictions and {"labeler": ["new"]}
        return score(write(tmp_path / "t.csv", content), files, filters, **options)

    return run
