"""Which class a written label stands for.

Class codes: 0 is empty, the declared classes follow in their order, and then the classes found.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from labelscore.labels.names import Names, fold
from labelscore.models.header import DeclaredClass
from labelscore.models.options import Options

# In place of a class code: the row was not assigned, or not reviewed.
NO_CLASS = -1
# In place of the reviewer's class code: an option or a filter leaves the row out.
LEFT_OUT = -2

# A class code, or the text of a class that nobody declared and that has no code yet.
CodeOrText = int | str


class Spelling(NamedTuple):
    """An undeclared class as it was written. The reviewer's spellings sort first."""

    only_labelers: bool
    text: str
    # False for an answer that is no class of its question, and for a set that holds one.
    is_class: bool = True


class Vocabulary:
    """The declared classes of a question or label set, under `--map` and `--ignore-class`."""

    def __init__(
        self,
        declared: Sequence[DeclaredClass],
        options: Options,
        other_names: Sequence[str | None] = (),
    ) -> None:
        ids, paths = [option.id for option in declared], _paths(declared)
        self._declared = Names("option", ids, paths, other_names or [one.name for one in declared])
        self._renames = {fold(old): new for old, new in options.map.items()}

        self.ids, self.names = ids, paths
        # The code of each declared class, and of each new name that `--map` brings.
        self._renamed_codes: Sequence[int] = range(1, 1 + len(ids))
        self._new_codes: dict[str, int] = {}
        if options.map:
            self._rename(options.map)
        self._ignored = {_folded(self._class_named(name)) for name in options.ignore_class}

    def _rename(self, renames: Mapping[str, str]) -> None:
        """Give declared classes their new names, which may merge some of them."""
        declared = list(zip(self.ids, self.names, strict=True))
        renamed = declared.copy()
        new_names: dict[str, str] = {}
        for old, new in renames.items():
            if (index := self._declared.find(old)) is None:
                continue
            if (target := self._declared.find(new)) is None:
                name = new_names.setdefault(fold(new), new)
                renamed[index] = name, name
            else:
                renamed[index] = declared[target]
        names = dict(renamed)
        self.ids, self.names = list(names), list(names.values())
        self._renamed_codes = [self._codes[id_] for id_, _ in renamed]
        self._new_codes = {key: self._codes[name] for key, name in new_names.items()}

    @cached_property
    def _codes(self) -> dict[str, int]:
        """The code of each of the `ids`. It must not be used before they are renamed."""
        return {id_: code for code, id_ in enumerate(self.ids, 1)}

    def read(self, label: str) -> CodeOrText:
        """The class that a label stands for, after renaming."""
        if (index := self._declared.find(label)) is not None:
            return self._renamed_codes[index]
        if not self._renames:
            return label.strip()
        return self._class_named(self._renames.get(fold(label), label))

    def declares(self, name: str) -> bool:
        """Whether a name is that of a declared class, before any renaming."""
        return self._declared.find(name) is not None

    def ignores(self, class_: CodeOrText) -> bool:
        """Whether `--ignore-class` names this class."""
        return bool(self._ignored) and _folded(class_) in self._ignored

    def _class_named(self, name: str) -> CodeOrText:
        """The class that has this name once all are renamed."""
        if (index := self._declared.find(name)) is not None:
            return self._codes.get(self._declared.ids[index], name.strip())
        return self._new_codes.get(fold(name), name.strip())


def _folded(class_: CodeOrText) -> CodeOrText:
    return fold(class_) if isinstance(class_, str) else class_


def _paths(options: Sequence[DeclaredClass]) -> list[str]:
    """The name of each option. A hierarchical one is shown as its whole path."""
    if all(option.parent is None for option in options):
        return [option.name or option.id for option in options]
    by_id = {option.id: option for option in options}

    def path(option: DeclaredClass) -> str:
        name = option.name or option.id
        return name if option.parent is None else f"{path(by_id[option.parent])} > {name}"

    return list(map(path, options))
