"""The analyses that users can ask for. Each module here defines one, as `ANALYSIS`.

The module's name is the analysis's, with hyphens for underscores. The first line of its docstring
is its summary in the command's help.
"""

import ast
import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING, Any

from labelscore.errors import InputError, quote, suggest

if TYPE_CHECKING:
    from labelscore.analysis.definition import Analysis


def names() -> list[str]:
    """The names of all analyses, found without importing them."""
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def summary(name: str) -> str:
    """One line about an analysis, read without importing it so that `--help` stays quick."""
    source = pkgutil.get_data(__name__, f"{name.replace('-', '_')}.py") or b""
    return (ast.get_docstring(ast.parse(source)) or name).splitlines()[0]


def load(name: str) -> "Analysis[Any, Any]":
    """The analysis of this name."""
    if name not in (known := names()):
        raise InputError(f"Unknown analysis {quote(name)}. {suggest(name, known)}")
    analysis: Analysis[Any, Any] = import_module(f"{__name__}.{name.replace('-', '_')}").ANALYSIS
    return analysis
