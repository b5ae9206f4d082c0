"""What a job does. Start at `run.py`, which hands each type of event to a function of its own.

Those functions, in `events.py`, all take the same three steps:

1. `inputs.py` reads the files that the event names, and splits a large source into `parts.py`.
2. `new_run.py` counts and scores the project as it stands, with what was read.
3. `committing.py` proposes that change, and goes back to step 2 if the project changes first.

`group.py` takes the jobs that were claimed together through these steps, and commits their changes.
"""
