"""Faults for the workers under test, which have this folder on their PYTHONPATH.

What happens to a job depends on the name of the file that it reads:

    kills-*     its process is killed
    sleeps-*    it never ends, and a day passes on its clock
    spins-*     it never ends, and no other thread of its process runs
    breaks-*    it meets a bug
    held-*      it stops at a gate of that name (see ../service.py)

Each notes its visit at a gate of the file's name. While the gate `the clock` is shut, every job's
clock is ten minutes ahead. INJECT names further faults, with commas between.
"""

import os
import re
import signal
import sys
import threading
import time
from collections import Counter
from pathlib import Path

GATES = Path(os.environ["GATES"])


def pass_gate(name):
    """Note the visit. While the gate is shut, its first visitor waits."""
    with (GATES / f"{name}.visits").open("a") as visits:
        first = visits.tell() == 0
        print(os.getpid(), file=visits)
    while first and (GATES / f"{name}.shut").exists():
        time.sleep(0.02)


def on_open(event, arguments):
    if event != "open" or not str(arguments[0]).endswith((".json", ".jsonl")):
        return
    # An upload is copied to a file of its name before it is read.
    if arguments[2] & os.O_WRONLY:
        return
    name = Path(str(arguments[0])).stem
    kind = name.partition("-")[0]
    if kind in ("kills", "sleeps", "spins", "breaks", "held"):
        pass_gate(name)
    if kind == "kills":
        os.kill(os.getpid(), signal.SIGKILL)
    elif kind == "sleeps":
        Clock.ahead = 24 * 3600
        time.sleep(3600)
    elif kind == "spins":
        spin()
    elif kind == "breaks":
        raise ZeroDivisionError("a label's secret text")


class Clock:
    """The time as the keeper of a job's lease sees it."""

    ahead = 0

    @classmethod
    def monotonic(cls):
        return time.monotonic() + cls.ahead + 600 * (GATES / "the clock.shut").exists()


def spin():
    """Hold the interpreter, once the keeper has allowed that for a moment instead of two leases."""
    allow, allowed = lease._die_if_starved, threading.Event()
    lease._die_if_starved = lambda seconds: allow(min(seconds, 0.1)) or allowed.set()
    allowed.wait()
    re.match("(a+)+b", "a" * 100)


def gate_before(owner, method, gate_of):
    original = getattr(owner, method)

    def gated(*arguments, **options):
        pass_gate(gate_of(*arguments))
        return original(*arguments, **options)

    setattr(owner, method, gated)


def allow_five_minutes_to_stop(role):
    from worker.runtime import supervisor_link

    supervisor_link.GRACE_SECONDS = 300
    if role == "supervisor":
        from worker.supervisor.supervisor import Supervisor

        Supervisor._stop_roles.__kwdefaults__["seconds"] = 300


def make_groups_patient():
    """A new process takes a whole group at once, and only the gate `the clock` breaks it up."""
    from tasks.celery import LedgerTask
    from tasks.store import ledger

    LedgerTask.group_size = 64
    lease._GROUP_SECONDS = 300
    ledger._SHARED_LEASE_SECONDS = 600


def gate_groups_of_bursts():
    """A commit of several projects named `burst-N/...` passes the gate `burst-N` first."""
    from tasks.store.changes import Changes

    commit = Changes.commit

    def gated(changes, wanted, **options):
        names = Counter(one.claim.project_id.partition("/")[0] for one in wanted)
        for name, count in names.items():
            if name.startswith("burst-") and count > 1:
                pass_gate(name)
        return commit(changes, wanted, **options)

    Changes.commit = gated


def inject(fault, role):
    match fault, role:
        case _, "pool":
            inject_into_pool(fault)
        case "gate before ack", "intake":
            from worker.queue.transport import Channel

            gate_before(Channel, "basic_ack", lambda *_: "ack")
        case "gate before settling", "sweeper":
            from tasks.store.outbox import Outbox

            gate_before(Outbox, "settle", lambda *_: "settle")
        case "intake cannot start again", "intake" if (GATES / "intake.shut").exists():
            os._exit(3)
    if fault == "five minutes to stop":
        allow_five_minutes_to_stop(role)


def inject_into_pool(fault):
    match fault:
        case "no attempt check":
            from tasks.store import fence

            fence.held = lambda _, claims: claims
        case "constant renewals":
            lease._RENEWALS_PER_LEASE = 1e9
        case "patient groups":
            make_groups_patient()
        case "gate before a burst's commit":
            gate_groups_of_bursts()
        case "small blocks":
            from labelscore import limits
            from labelscore.sources import source

            source.BLOCK_BYTES = 2000
            limits.WHOLE_TABLE_BYTES, limits.PIECE_BYTES = 5000, 2500
        case "gate before a new attempt":
            from tasks.store.labels import Labels

            gate_before(Labels, "start_afresh", lambda *_: "new attempt")
        case "gate before a part ends":
            from tasks.store.parts import Parts

            gate_before(Parts, "finish", lambda _, claim, *__: f"job-{claim.job_id}")


def find_role():
    if "worker.supervisor.roles" in sys.orig_argv:
        return sys.orig_argv[sys.orig_argv.index("worker.supervisor.roles") + 1]
    return "supervisor"


if find_role() == "pool":
    from tasks import lease

    lease.time = Clock
    sys.addaudithook(on_open)
for fault in os.environ["INJECT"].split(","):
    inject(fault, find_role())
