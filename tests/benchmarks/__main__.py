"""`make bench [ARGS="NAME ..."]`. docs/performance.md gives the method."""

import compileall
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import (
    agreement,
    consensus,
    files,
    labelers,
    large,
    library,
    load,
    readers,
    service,
    tables,
)

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in [
        tables.tables,
        tables.frames,
        readers.conll,
        readers.label_studio,
        files.reading,
        files.scripts,
        files.scale,
        files.dimensions,
        files.analyses,
        files.start_up,
        library.python_api,
        library.kinds,
        library.agreement,
        agreement.many_labelers,
        library.models,
        consensus.consensus,
        service.storing,
        service.splitting,
        large.table_splitting,
        large.table_memory,
        large.joins,
        service.filtering,
        service.small_projects,
        labelers.labelers_page,
        load.abandoned_analyses,
    ]
}

names = sys.argv[1:] or list(BENCHMARKS)
# These write files of gigabytes, and run only if they are named.
BENCHMARKS |= {benchmark.__name__: benchmark for benchmark in [large.largest_tables, large.billion]}
if not set(names) <= BENCHMARKS.keys():
    sys.exit(f"The benchmarks are: {' '.join(BENCHMARKS)}")
# As an installation would have, also where PYTHONDONTWRITEBYTECODE is set.
for package in ("labelscore", "schemas", "tasks", "worker"):
    compileall.compile_dir(package, quiet=1)
print("| Work | labelscore | Compared with | Ratio |\n|---|---|---|---|")
with tempfile.TemporaryDirectory(prefix="labelscore-bench-") as folder:
    for name in names:
        BENCHMARKS[name](Path(folder))
