"""Faults for the workers under test, which have this folder on their PYTHONPATH.

What happens to a job depends on the name of the file that it opens:

    kills-*     its process is killed
    sleeps-*    it never ends
    spins-*     it never ends, and no other thread of its process runs
    breaks-*    it meets a bug
    held-*      it stops at a gate of that name (see ../cluster.py)

INJECT names further faults, with commas between.
"""

import os
import re
import signal
import sys
import time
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
    name = Path(str(arguments[0])).stem
    if name.startswith("kills-"):
        os.kill(os.getpid(), signal.SIGKILL)
    elif name.startswith("sleeps-"):
        time.sleep(3600)
    elif name.startswith("spins-"):
        re.match("(a+)+b", "a" * 100)
    elif name.startswith("breaks-"):
        raise ZeroDivisionError("a label's secret text")
    elif name.startswith("held-"):
        pass_gate(name)


def gate_before(owner, method, gate_of):
    original = getattr(owner, method)

    def gated(*arguments, **options):
        pass_gate(gate_of(*arguments))
        return original(*arguments, **options)

    setattr(owner, method, gated)


def inject(fault, role):
    match fault, role:
        case "no attempt check", "pool":
            from tasks.store import fence

            fence.hold = lambda *_: None
        case "small blocks", "pool":
            from labelscore.sources import source

            source.BLOCK_BYTES = 2000
        case "gate before a new attempt", "pool":
            from tasks.store.labels import Labels

            gate_before(Labels, "start_afresh", lambda *_: "new attempt")
        case "gate before a part ends", "pool":
            from tasks.store.parts import Parts

            gate_before(Parts, "finish", lambda _, claim, *__: f"job-{claim.job_id}")
        case "gate before ack", "intake":
            from worker.queue.transport import Channel

            gate_before(Channel, "basic_ack", lambda *_: "ack")
        case "gate before settling", "sweeper":
            from tasks.store.outbox import Outbox

            gate_before(Outbox, "settle", lambda *_: "settle")
        case "intake cannot start again", "intake" if (GATES / "intake.shut").exists():
            os._exit(3)


if "worker.supervisor.roles" in sys.orig_argv:
    role = sys.orig_argv[sys.orig_argv.index("worker.supervisor.roles") + 1]
    if role == "pool":
        sys.addaudithook(on_open)
    for fault in os.environ["INJECT"].split(","):
        inject(fault, role)
