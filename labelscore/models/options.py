"""How a source is read and scored: `score`'s flags, and an event's `options`."""

from typing import Literal

from pydantic import ConfigDict, Field

from labelscore.models.contract import Contract

Format = Literal["native", "datasaur", "label-studio", "table", "conll"]
Match = Literal["exact", "overlap"]


class Options(Contract):
    model_config = ConfigDict(extra="forbid")

    source_format: Format | None = Field(None, description="Unset: recognised from the file.")
    reviewer: str | None = Field(None, description="The column or person that is ground truth.")
    match: Match = Field("exact", description="When two spans meet.")
    trim: bool = Field(False, description="Drop white space at a span's edges before matching.")
    encoding: str | None = Field(None, description="Of a table or CoNLL file.")
    sheet: str | None = Field(None, description="Of a workbook.")
    id_column: str | None = None
    document_column: str | None = None
    text_column: str | None = None
    labeler_column: str | None = None
    answer_column: str | None = None
    question_column: str | None = None
