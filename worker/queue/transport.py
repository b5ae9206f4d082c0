"""A kombu transport for a Redis list of plain bytes, which loses nothing when a consumer dies.

Kombu's own removes a message before it records that it has it, and reads only its own envelope.
Here a message is a list of the oldest events, which stay in Redis until it is acknowledged. Until
then every consumer is given that message, under one delivery tag, so order is kept and there is
nothing to recover after a crash.

Consumers take turns only to spare each other the work; two at once would do no harm.
"""

import time
from contextlib import suppress
from queue import Empty
from typing import Any, cast
from uuid import uuid4

from kombu.transport import virtual
from redis import Redis, RedisError

from labelscore.limits import EVENT_BYTES
from worker.queue import keys

_MOST_EVENTS = 100
_WAIT_SECONDS = 0.25
_TURN_MILLISECONDS = 2000

# Returns nothing if it is another's turn, an empty list if no event waits, else [tag, *events].
_TAKE = """
local events, processing, delivery, turn = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local consumer, turn_length, new_tag = ARGV[1], ARGV[2], ARGV[3]
local most_events, most_bytes = tonumber(ARGV[4]), tonumber(ARGV[5])
if (redis.call('GET', turn) or consumer) ~= consumer then return false end
-- A full Redis lets a script write only if it begins by deleting, and only intake can empty it.
redis.call('DEL', turn)
redis.call('SET', turn, consumer, 'PX', turn_length)

local tag, size = redis.call('HGET', delivery, 'tag'), redis.call('HGET', delivery, 'size')
if not tag or redis.call('LLEN', processing) < tonumber(size) then tag, size = new_tag, nil end
local taken, count, bytes = {tag}, 0, 0
while count < tonumber(size or most_events) and (size or bytes < most_bytes) do
    local event = redis.call('LINDEX', processing, -1 - count)
        or redis.call('LMOVE', events, processing, 'RIGHT', 'LEFT')
    if not event then break end
    count, bytes = count + 1, bytes + #event
    taken[count + 1] = string.sub(event, 1, most_bytes)
end
if count == 0 then
    redis.call('DEL', delivery)
    return {}
end
redis.call('HSET', delivery, 'tag', tag, 'size', count)
return taken
"""
_ACKNOWLEDGE = """
local processing, delivery, tag = KEYS[1], KEYS[2], ARGV[1]
if redis.call('HGET', delivery, 'tag') == tag then
    redis.call('RPOP', processing, redis.call('HGET', delivery, 'size'))
    redis.call('DEL', delivery)
end
"""
_END_TURN = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class Channel(virtual.Channel):
    """Delivers the oldest events as one message, and removes them when it is acknowledged."""

    # What is not acknowledged has never left Redis.
    do_restore = False

    def __init__(self, connection: Any, **options: Any) -> None:
        super().__init__(connection, **options)
        self._redis: Redis = connection.client.transport_options["redis"]
        self._name = uuid4().hex
        self._take = self._redis.register_script(_TAKE)
        self._acknowledge = self._redis.register_script(_ACKNOWLEDGE)

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        taken = self._take(
            [queue, keys.PROCESSING, keys.DELIVERY, keys.INTAKE_TURN],
            # One byte past the limit is enough to have an event refused.
            [self._name, _TURN_MILLISECONDS, uuid4().hex, _MOST_EVENTS, EVENT_BYTES + 1],
        )
        if taken:
            tag, *events = taken
            return {"body": events, "properties": {"delivery_tag": tag.decode()}}
        if taken is None:
            time.sleep(_WAIT_SECONDS)
        else:
            # Redis takes fractions of a second, though the client's annotation says otherwise.
            self._redis.blmove(queue, keys.PROCESSING, cast(int, _WAIT_SECONDS), "RIGHT", "LEFT")
        raise Empty

    def basic_ack(self, delivery_tag: str, multiple: bool = False) -> None:
        self._acknowledge([keys.PROCESSING, keys.DELIVERY], [delivery_tag])
        super().basic_ack(delivery_tag, multiple)

    def close(self) -> None:
        with suppress(RedisError):
            self._redis.eval(_END_TURN, 1, keys.INTAKE_TURN, self._name)
        super().close()


class Transport(virtual.Transport):
    """Takes its client from `transport_options={"redis": ...}`."""

    Channel = Channel
    # The channel does the waiting.
    polling_interval = None
