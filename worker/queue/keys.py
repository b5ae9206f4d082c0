"""Everything that labelscore keeps in Redis.

Only the two lists of events hold anything that the ledger does not. The rest can be deleted at any
time, though the stream's readers would miss what they had not read.
"""

# List. Producers LPUSH events here, as plain JSON.
EVENTS = "labelscore:events"
# List. Events that have left EVENTS and whose jobs are not committed yet.
PROCESSING = "labelscore:events:processing"
# Hash. The oldest `size` events in PROCESSING are one delivery, and `tag` is its identity.
DELIVERY = "labelscore:events:delivery"
# String that expires. The intake whose turn it is; the others stand by.
INTAKE_TURN = "labelscore:events:turn"

# List. Celery's queue. Kombu describes it in keys that begin with `labelscore:_kombu`.
TASKS = "labelscore:tasks"

# Checks write this key, and keys that begin with it, to learn what Redis allows. None stays.
SCRATCH = "labelscore:scratch"

# Capped stream. One entry for each result and each dead job.
RESULTS = "labelscore:results"
