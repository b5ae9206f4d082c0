"""The versions of a run's models. Only a stored project has them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from labelscore.errors import quote, suggest
from labelscore.models.options import Options
from labelscore.options import PREVIOUS

if TYPE_CHECKING:
    from labelscore.models.baselines import BaselineTest
    from labelscore.scoring.scored_run import ScoredRun


@dataclass(frozen=True)
class Version:
    """The predictions that one event brought for one model."""

    labeler: str
    job_id: int
    # The run holds it, under the model's own id.
    is_current: bool
    # The current version or a newer one has the same name, so only its job tells it apart.
    is_replaced: bool
    # The options of its event that stay with it.
    options: Options = field(compare=False, repr=False)

    @property
    def name(self) -> str:
        """The name that it was sent under, or else one made from its job."""
        return self.options.version or f"job-{self.job_id}"

    @property
    def by_name(self) -> str:
        """MODEL@VERSION, which several versions may share."""
        return f"{self.labeler}@{self.name}"

    @property
    def by_job(self) -> str:
        """MODEL@job-N, which names this version alone."""
        return f"{self.labeler}@job-{self.job_id}"

    @property
    def id(self) -> str:
        """Its id as a labeler."""
        return self.by_job if self.is_replaced else self.by_name

    @property
    def title(self) -> str:
        """Its name as a labeler."""
        return f"{self.by_name} (job {self.job_id})" if self.is_replaced else self.by_name

    def answers_to(self, name: str | None) -> bool:
        return name in (self.by_name, self.by_job)


class History(NamedTuple):
    """How a run finds the versions of its models, and scores them."""

    # Lists the kept versions of all the models, oldest first.
    versions: Callable[[], list[Version]]
    # Gives the run with these versions as further labelers, against the same ground truth.
    load: Callable[[Sequence[Version]], "ScoredRun"]
    # Finds how a version fared against its baseline when it was sent, if that was stored.
    stored_test: Callable[[Version], "BaselineTest | None"]
    # The models whose newest predictions are for one batch, and so are no version.
    by_batch: Collection[str] = ()


def why_no_version(name: str, versions: Sequence[Version]) -> str | None:
    """Say why a name of the form MODEL@VERSION finds nothing, or None if it names no model."""
    for model in {version.labeler for version in versions}:
        if name == f"{model}@{PREVIOUS}":
            return (
                f"{quote(model)} has no previous version in this project: none was sent before its "
                "current one, or none of those fits the project now."
            )
        if name.startswith(f"{model}@"):
            known = (version.by_name for version in versions)
            return f"The version {quote(name)} was never sent, or has been pruned. " + suggest(
                name, known
            )
    return None
