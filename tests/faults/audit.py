"""Holding what is in the store against what was sent."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from labelscore.errors import OutageError
from labelscore.scoring.scorer import Scorer
from tests.support.known_scores import announcements, tally


@dataclass
class Findings:
    """Each lists projects, and all must be empty."""

    lost: list = field(default_factory=list)
    counted_twice: list = field(default_factory=list)
    half_written: list = field(default_factory=list)
    stuck: list = field(default_factory=list)
    wrong: list = field(default_factory=list)


def audit(cluster, projects):
    findings = Findings()
    jobs, runs, score_rows = defaultdict(list), defaultdict(list), defaultdict(dict)
    for job in cluster.store.jobs.page():
        jobs[job.project_id].append(job)
    for run in cluster.query("SELECT id, project_id, job_id, block_count FROM runs"):
        runs[run.project_id].append(run)
    for row in cluster.query("SELECT * FROM scores WHERE scope = 'labeler'"):
        score_rows[row.run_id][row.id] = row.total, row.correct
    assert jobs.keys() <= projects.keys()

    for name, project in projects.items():
        ended = Counter(job.state for job in jobs[name] if job.state != "dead" or job.error)
        if ended.keys() & {"waiting", "queued", "running"}:
            findings.stuck.append(name)
        elif Counter(project.states) - ended or (project.final and not runs[name]):
            findings.lost.append(name)
        makers = [run.job_id for run in runs[name]]
        if len(jobs[name]) > len(project.states) or len(set(makers)) < len(makers):
            findings.counted_twice.append(name)
        if not all(_is_whole(cluster, project, run, score_rows[run.id]) for run in runs[name]):
            findings.half_written.append(name)
        if runs[name] and cluster.tally(name) != project.final:
            findings.wrong.append(name)
    return findings


def unannounced(cluster):
    """The runs and dead jobs that the stream does not tell of."""
    told = announcements(cluster.redis)
    runs = {run.id for run in cluster.query("SELECT id FROM runs")}
    dead = {job.id for job in cluster.store.jobs.page("dead")}
    runs -= {each["run_id"] for each in told if each["type"] == "evaluation.completed"}
    dead -= {each["job_id"] for each in told if each["type"] == "evaluation.failed"}
    return [f"run {run}" for run in runs] + [f"job {job}" for job in dead]


def committed_together(cluster):
    """How many runs shared their commit with another. Its announcements all have one time."""
    told = {each["id"]: each for each in announcements(cluster.redis) if "run_id" in each}
    commits = Counter(each["occurred_at"] for each in told.values())
    return sum(runs for runs in commits.values() if runs > 1)


def split_tables(cluster):
    """How many runs are of a table that parts read in pieces."""
    [(count,)] = cluster.query(
        "SELECT count(*) FROM runs WHERE header LIKE '%\"pieces\"%' "
        "AND job_id IN (SELECT parent_id FROM jobs)"
    )
    return count


def cut_short_in_groups(cluster):
    """How many attempts ended because a shared lease ran out."""
    [(count,)] = cluster.query("SELECT count(error) FROM attempts WHERE outcome = 'handed_back'")
    return count


def summary(cluster, findings):
    """A run's figures, in a line."""
    [(cut_short,)] = cluster.query("SELECT count(*) FROM attempts WHERE outcome = 'crashed'")
    return (
        f"{cut_short} attempts cut short alone and {cut_short_in_groups(cluster)} in groups; "
        f"{committed_together(cluster):,} runs committed in groups; "
        f"{split_tables(cluster)} tables split; "
        f"{cluster.store.jobs.count('done'):,} jobs done, "
        f"{cluster.store.jobs.count('dead')} dead; "
        + ", ".join(f"{len(found)} {name}" for name, found in vars(findings).items())
    )


def _is_whole(cluster, project, run, score_rows):
    """Its counts, its rows of scores and its labels say the same, and what a source said."""
    stored = cluster.store.runs.load(run.project_id, run.id)
    scorer = Scorer(stored.header, stored.run.options)
    try:
        blocks = [scorer.count(stored.load_block(index)) for index in range(run.block_count)]
    except OutageError:
        return False
    from_labels = tally(replace(stored, counts=scorer.merge(blocks)).result().model_dump())
    from_counts = tally(stored.result().model_dump())
    sources = (project.final or {}, project.earlier)
    known = any(from_counts.items() <= each.items() for each in sources)
    return known and from_counts == from_labels == score_rows != {}
