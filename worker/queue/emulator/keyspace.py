"""Fakeredis's data, with each change to the events or the results on disk before anyone sees it.

Fakeredis runs one command at a time, under a lock, and a script or a transaction counts as one. The
journal is written before that lock is released, so also before any reply is sent.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from fakeredis import FakeServer
from fakeredis._commands import Signature
from fakeredis._helpers import SimpleError
from fakeredis._socket._fakesocket import FakeSocket
from fakeredis.model import Hash, StreamRangeTest, XStream
from redis import Redis

from labelscore.errors import OutageError
from worker.queue import keys
from worker.queue.emulator.journal import Command, Journal

# The other keys are Celery's messages, which the sweeper replaces, and keys that soon expire.
_DURABLE = [key.encode() for key in (keys.EVENTS, keys.PROCESSING, keys.DELIVERY, keys.RESULTS)]
_VERSION = (8, 0)
_FIRST, _LAST = StreamRangeTest.decode(b"-"), StreamRangeTest.decode(b"+")
_REWRITE_HAS_ENDED = (
    b"aof_rewrite_in_progress:0\r\naof_rewrite_scheduled:0\r\naof_last_bgrewrite_status:ok\r\n"
)


class Keyspace:
    """The emulator's data, as the journal left it."""

    def __init__(self, journal: Journal) -> None:
        self.server = FakeServer(version=_VERSION)
        # Once a write has failed, the memory is ahead of the disk, and nothing more is answered.
        self.failure: OutageError | None = None
        self._journal = journal
        self._database = self.server.dbs[0]
        self._has_changed = self._must_rewrite = False
        self._unwritten: list[Command] = []
        self._replay()
        for key in _DURABLE:
            self._database.add_watch(key, self)

    def holds_events(self) -> bool:
        """Whether any event has not become a job yet."""
        return any(key.encode() in self._database for key in (keys.EVENTS, keys.PROCESSING))

    def notify_watch(self) -> None:
        """Fakeredis calls this when a durable key changes, as it would for a client's WATCH."""
        self._has_changed = True

    def note(self, name: str, arguments: list[bytes], result: object) -> None:
        """Take note of a command that has run, if it changed a durable key."""
        # Fakeredis tells no watcher of XDEL.
        if self._has_changed or (name == "xdel" and isinstance(result, int) and result):
            if command := _repeatable(name, arguments, result):
                self._unwritten.append(command)
            else:
                self._must_rewrite = True
        self._has_changed = False

    def commit(self, *, rewrite: bool = False) -> None:
        """Write the noted changes to disk, or else raise `OutageError`."""
        if self.failure:
            raise self.failure
        try:
            if rewrite or self._must_rewrite or (self._unwritten and self._journal.is_overgrown):
                self._journal.rewrite(self._snapshot())
            elif self._unwritten:
                self._journal.append(self._unwritten)
        except OutageError as error:
            self.failure = error
            raise
        self._unwritten, self._must_rewrite = [], False

    def _replay(self) -> None:
        client = FakeSocket(self.server, 0, client_class=Redis)
        with self.server.lock:
            for name, *arguments in self._journal.read():
                client._run_command(*client._name_to_func(name.decode()), arguments, False)
        client.close()

    def _snapshot(self) -> Iterator[Command]:
        """The fewest commands that rebuild the durable keys."""
        for key in filter(self._database.__contains__, _DURABLE):
            match self._database[key].value:
                case list() as events:
                    yield from ([b"rpush", key, event] for event in events)
                case Hash() as fields:
                    yield [b"hset", key, *chain.from_iterable(fields.items())]
                case XStream() as stream:
                    for entry_id, fields in stream.irange(_FIRST, _LAST):
                        yield [b"xadd", key, entry_id, *fields]


def _repeatable(name: str, arguments: list[bytes], result: object) -> Command | None:
    """A command with the same effect at a later start, for those that labelscore sends.

    The effect of any other may depend on the time, or on a key that is not kept.
    """
    match name, arguments:
        case "lpush" | "rpush" | "rpop" | "hset" | "del" | "xdel", _:
            return [name.encode(), *arguments]
        case "lmove", [source, *_] if source in _DURABLE:
            return [b"lmove", *arguments]
        case "brpoplpush", [source, destination, _] if source in _DURABLE:
            return [b"rpoplpush", source, destination]
        case "xadd", _ if b"*" in arguments and isinstance(result, bytes):
            place = arguments.index(b"*")
            return [b"xadd", *arguments[:place], result, *arguments[place + 1 :]]
    return None


class Session(FakeSocket):
    """One client's connection. `sendall` takes its bytes, and `reply` is given each answer."""

    def __init__(self, keyspace: Keyspace, reply: Callable[[Any, int], object]) -> None:
        super().__init__(keyspace.server, 0, client_class=Redis)
        self._keyspace = keyspace
        self._reply = reply
        # It is above 1 for the commands within a script or a transaction.
        self._depth = 0

    def put_response(self, msg: Any) -> None:
        self._reply(msg, self._client_info.protocol_version)

    def _decode_error(self, error: SimpleError) -> Any:
        # The error goes to the client as Redis words it.
        return error

    def _process_command(self, fields: list[bytes]) -> None:
        name, *arguments = fields or [b""]
        match name.lower(), arguments:
            # Fakeredis lacks these two, with which a deleted project is cleared from the files.
            case b"bgrewriteaof", []:
                with self._server.lock:
                    self._keyspace.commit(rewrite=True)
                self.put_response(b"OK")
            case b"info", [b"persistence"]:
                self.put_response(_REWRITE_HAS_ENDED)
            # Its BLMOVE does not wait on an empty list, so an idle intake would take a whole core.
            case b"blmove", [source, destination, b"RIGHT", b"LEFT", seconds]:
                super()._process_command([b"brpoplpush", source, destination, seconds])
            case _:
                super()._process_command(fields)

    def _run_command(
        self, func: Callable[[Any], Any] | None, sig: Signature, args: list[Any], from_script: bool
    ) -> Any:
        result = None
        self._depth += 1
        try:
            result = super()._run_command(func, sig, args, from_script)
        finally:
            self._depth -= 1
            self._keyspace.note(sig.name, args, result)
            if not self._depth:
                self._keyspace.commit()
        return result
