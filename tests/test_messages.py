"""Every flag that a message names exists, and every surface can put it into its own words."""

import ast
import re
from pathlib import Path

from labelscore.sentences import Sentence

ROOT = Path(__file__).parents[1]
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
COMMAND = re.compile(r"`[^`]+`")
# These are for the terminal, and have no keyword or control. Only a hint may name them.
TERMINAL_ONLY = {"--all-labelers", "--offset"}


def texts(node, calls=frozenset()):
    """Each text in a syntax tree but the docstrings, with its line and the calls that it is in."""
    if isinstance(node, ast.Call):
        calls |= {ast.unparse(node.func)}
    if isinstance(node, ast.JoinedStr):
        # What is filled in stands as a number, which any flag's value can be.
        text = "".join(one.value if isinstance(one, ast.Constant) else "1" for one in node.values)
        yield text, node.lineno, calls
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value, node.lineno, calls
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts(child, calls)


def messages(*folders):
    """Each text in these folders that names a flag outside a command."""
    for path in (path for folder in folders for path in sorted((ROOT / folder).rglob("*.py"))):
        for text, line, calls in texts(ast.parse(path.read_text())):
            if set(FLAG.findall(COMMAND.sub("", text))) - TERMINAL_ONLY:
                yield f"{path.relative_to(ROOT)}:{line}", text, calls


def test_every_flag_in_a_message_is_an_option_that_is_worded():
    found = list(messages("labelscore", "schemas", "tasks"))
    unworded = [
        (place, flag)
        for place, text, _ in found
        for part in Sentence(text).parts
        if type(part) is str
        for flag in set(FLAG.findall(part)) - TERMINAL_ONLY
    ]

    assert found
    assert unworded == []


def test_a_report_names_options_only_in_sentences():
    plain = [
        place
        for place, _, calls in messages("labelscore/report", "labelscore/analysis")
        if calls.isdisjoint({"Sentence", "InputError", "WarningKind", "Decision", "Advice"})
    ]

    assert plain == []
