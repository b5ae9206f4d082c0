"""From a file, a frame, a workbook, a folder or several files to one draft of a layout."""

import zlib
from collections.abc import Sized
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from labelscore.errors import InputError, errors_within, quote
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.options import Options
from labelscore.sources.named_files import NamedFiles, name_of, unpacked
from labelscore.sources.ranged import on_disk
from labelscore.sources.recognition import is_folder_or_zip
from labelscore.sources.table.formats.files import choose_sheet, read_grids
from labelscore.sources.table.heading import Heading, find_headings
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.files import decide_files
from labelscore.sources.table.proposing.own_files import with_own_layout
from labelscore.sources.table.proposing.stacking import stack
from labelscore.sources.table.proposing.tools import count_spare_cells, with_tools_layout
from labelscore.sources.table.table import NO_ROWS, Table, read_table

if TYPE_CHECKING:
    from labelscore.sources.table.large.rows import LargeTable

OTHER_SHEETS = Decision(
    "other_sheets", "These sheets have other columns, and are not read: {examples}."
)


class Found(NamedTuple):
    """A table whose header has been found, and whose rows have not been read."""

    name: str
    heading: Heading
    # Set for a sheet of a workbook that has others.
    checksum: int | None = None
    # Set for a large table, of which only these rows are looked at.
    sample: Table | None = None


class Loader(ExitStack):
    """Reads tables. Their rows can be located, for a message, until its context ends."""

    def __init__(self, options: Options, warnings: Warnings, labeler: str | None = None) -> None:
        """`labeler` is whose labels are wanted, if the tables are not a project's source."""
        super().__init__()
        self._options, self._warnings, self._labeler = options, warnings, labeler
        # The sheets of the last workbook that was opened.
        self.sheets: list[str] = []

    def find(self, data: object) -> list[Found]:
        """The tables in the data. One that is named after the wanted labeler is the only one."""
        found = []
        files = self._files(on_disk(data))
        for name, one in files:
            with _naming(name, among=files):
                found += self._find_in(name, one, is_alone=len(files) == 1)
        return [one for one in found if fold(one.name) == fold(self._labeler or "")][:1] or found

    def find_sample(self, large: "LargeTable", *, in_order: bool = False) -> list[Found]:
        """A large table's sample, as a table for each of some files. It may be just the start."""
        from labelscore.sources.table.large.sampling import first_rows_of, sample_by_file

        samples = {0: first_rows_of(large)} if in_order else sample_by_file(large)
        if not any(map(len, samples.values())):
            raise InputError(NO_ROWS)
        return [large.as_found(sample, file) for file, sample in samples.items()]

    def read(self, found: list[Found]) -> Draft:
        """Read the tables as one, with all that their headers and their number settle."""
        drafts = []
        for one in found:
            with _naming(one.name, among=found):
                drafts.append(self._read(one))
        if len(drafts) == 1:
            drafts[0].settle(sheet_checksum=found[0].checksum)
            return drafts[0]
        draft = stack(drafts)
        decide_files(draft, [one.name for one in found if one.name == one.heading.grid.sheet])
        return draft

    def _read(self, found: Found) -> Draft:
        heading, spare = found.heading, count_spare_cells(found.heading.names)
        options, warnings, is_source = self._options, self._warnings, self._labeler is None
        if (table := found.sample) is None:
            table = read_table(found.name, heading, options, warnings, spare_cells=spare)
        draft = Draft(table, options, warnings, dict(heading.roles))
        return with_tools_layout(with_own_layout(draft, is_source=is_source), is_source=is_source)

    def _find_in(self, name: str, data: object, *, is_alone: bool) -> list[Found]:
        options, is_source = self._options, self._labeler is None
        every = read_grids(data, options, self._warnings)
        self.sheets = [grid.sheet for grid in every if grid.sheet]
        # A workbook beside the source need not have the source's sheet.
        grids = choose_sheet(every, self._labeler, required=False)
        grids = choose_sheet(grids, options.sheet, required=is_source and is_alone)
        headings = find_headings(grids, options, is_source=is_source)
        if len(headings) > 1:
            read = {one.grid.sheet for one in headings}
            others = [grid.sheet or "" for grid in grids if grid.head and grid.sheet not in read]
            self._warnings.decide(OTHER_SHEETS, len(others), examples=others)
            prefix = "" if is_alone else f"{name}/"
            return [Found(f"{prefix}{one.grid.sheet}", one) for one in headings]
        sheet = headings[0].grid.sheet
        if sheet is None or len(every) == 1 or not isinstance(data, Path):
            return [Found(name, headings[0])]
        checksum = zlib.crc32(data.read_bytes() + sheet.encode(errors="replace"))
        return [Found(sheet if is_alone else name, headings[0], checksum)]

    def _files(self, data: object) -> list[tuple[str, object]]:
        """Each file or frame, under a name that tells it from the others."""
        if isinstance(data, Path) and is_folder_or_zip(data):
            data = self.enter_context(unpacked(data))
        if isinstance(data, NamedFiles):
            return list(zip(data.short_names(), data.paths.values(), strict=True))
        return [(name_of(data) if isinstance(data, Path) else "model", data)]


def _naming(name: str, *, among: Sized) -> AbstractContextManager[None]:
    """Say which table an error is about, if there are several."""
    return errors_within(quote(name)) if len(among) > 1 else nullcontext()
