"""docs/warnings.md against the warnings that the source can give."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_page_lists_every_warning_once_and_no_other():
    files = [
        file for name in ("labelscore", "tasks", "worker") for file in ROOT.glob(f"{name}/**/*.py")
    ]
    source = "".join(file.read_text() for file in files)
    declared = set(re.findall(r'(?:WarningKind\(\s*|ResultWarning\(\s*code=)"(\w+)"', source))

    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/warnings.md").read_text(), re.MULTILINE)

    assert sorted(listed) == sorted(declared)
