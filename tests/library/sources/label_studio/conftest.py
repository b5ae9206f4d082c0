import pytest

from tests.support.scoring import score, write


@pytest.fixture
def scored(tmp_path):
    """Score tasks as an exported file, or with a labeling configuration as the API gives them."""

    def scored(*tasks, config=None, **options):
        content = list(tasks) if config is None else {"label_config": config, "tasks": tasks}
        return score(write(tmp_path / "export.json", content), **options)

    return scored
