"""Uploaded files, kept in chunks in the database so that every worker can read them."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from urllib.parse import quote as percent_encode
from urllib.parse import unquote

from sqlalchemy import exc, func, insert, select, update

from labelscore import limits
from labelscore.errors import InputError, OutageError, quote
from labelscore.sources.fetch import Fetched
from labelscore.sources.ranged import RangedFile, RemoteFiles, remote_or_saved
from labelscore.temporary import TemporaryFolder
from schemas.jobs import Upload
from schemas.settings import Settings
from tasks.store import retention
from tasks.store.clock import NOW
from tasks.store.database import AnyRow, Database
from tasks.store.errors import TooLargeError
from tasks.store.purges import Purger
from tasks.store.tables import upload_chunks, uploads

_CHUNK_BYTES = limits.MIB
_KEY_LENGTH = 32
_KEY = f"[0-9a-f]{{{_KEY_LENGTH}}}"
# Several keys, with plus signs between them, stand for a folder of those uploads. The name at the
# end is the folder's. After one key, it is only there for people to read.
_ADDRESS = re.compile(rf"\s*upload://({_KEY}(?:\+{_KEY})*)(/.*)?\s*", re.IGNORECASE)
_UNSAFE_IN_NAME = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_NAME_BYTES = 200
# SQLite keeps the start of a row in a page that it shares with other rows, where a stray copy can
# outlive the row. With a page of padding first, a file's bytes lie only in pages of their own.
_PADDING = bytes(4096)


class Uploads:
    """Stores and reads uploads. The same name and content always get the same address."""

    def __init__(self, database: Database, purger: Purger, settings: Settings) -> None:
        self._database = database
        self._purger = purger
        self._padding = _PADDING if database.file else b""
        self._limit = settings.upload_bytes
        self._store_text = settings.store_text

    def add(self, name: str, chunks: Iterable[bytes]) -> Upload:
        """Store a file as its chunks arrive. If they raise, or pass the limit, nothing is left."""
        name = _file_name(name)
        self.delete_abandoned()
        new = insert(uploads).values(name=name, size=0, touched_at=NOW).returning(uploads.c.id)
        upload_id = self._database.value(new)
        try:
            key, size = self._write(upload_id, name, chunks)
            self._publish(upload_id, name, key)
        finally:
            self._delete_if_unpublished(upload_id)
        return _upload(key, name, size)

    def get(self, address: str) -> Upload:
        """The upload at an address. If there is none, an InputError says so."""
        rows = self._rows(address)
        keys, size = "+".join(row.key for row in rows), sum(row.size for row in rows)
        return _upload(keys, _folder_name(address) if rows[1:] else rows[0].name, size)

    @contextmanager
    def fetch(self, address: str) -> Iterator[Fetched]:
        """An upload as a temporary file under its own name, or several as a folder of such files.

        They are deleted when the context ends. Large ones are copied only on demand.
        """
        rows = self._rows(address)
        name = _folder_name(address) if rows[1:] else rows[0].name
        files = [
            RangedFile(row.name, row.size, partial(self._read, row, address), row.key)
            for row in rows
        ]
        with TemporaryFolder() as temporary:
            data = remote_or_saved(temporary, name, files, is_folder=bool(rows[1:]))
            yield Fetched(data, name, shared=isinstance(data, RemoteFiles))

    def count_outliving(self, project_id: str) -> int:
        """How many of a project's uploads its deletion leaves, since others have sent them too."""
        return int(self._database.value(select(func.count()).where(retention.outlives(project_id))))

    def delete_abandoned(self) -> None:
        """Delete the uploads that were never finished, or that nothing needs any more."""
        with self._database.transaction() as connection:
            retention.delete_unneeded_uploads(connection, store_text=self._store_text)
        self._purger.run_briefly()

    def _rows(self, address: str) -> list[AnyRow]:
        keys = _keys_of(address)
        query = select(uploads).where(uploads.c.key.in_(keys)).order_by(uploads.c.name)
        rows = list(self._database.rows(query))
        if not keys or len(rows) < len(keys):
            raise _gone(address)
        [(name, times)] = Counter(row.name for row in rows).most_common(1)
        if times > 1:
            raise InputError(f"{times} files are called {quote(name)}. Give each its own name.")
        return rows

    def _read(self, upload: AnyRow, address: str, start: int, size: int) -> bytes:
        chunk = select(upload_chunks.c.data).where(upload_chunks.c.upload_id == upload.id)
        end, parts = min(start + size, upload.size), []
        for position in range(start // _CHUNK_BYTES, -(-end // _CHUNK_BYTES)):
            data = self._database.value(chunk.where(upload_chunks.c.position == position))
            if data is None:
                raise _gone(address)
            first = position * _CHUNK_BYTES
            # Whatever comes before the chunk's own bytes is padding.
            own = memoryview(data)[-min(_CHUNK_BYTES, upload.size - first) :]
            parts.append(own[max(start - first, 0) : end - first])
        return b"".join(parts)

    def _write(self, upload_id: int, name: str, chunks: Iterable[bytes]) -> tuple[str, int]:
        """Store each chunk in its own transaction, so that a slow sender blocks nobody."""
        digest, size = hashlib.sha256(f"{name}\0".encode()), 0
        for position, data in enumerate(_even(chunks)):
            digest.update(data)
            if (size := size + len(data)) > self._limit:
                raise TooLargeError(
                    f"{quote(name)} is larger than the limit of {self._limit:,} bytes for an "
                    "upload. Raise LABELSCORE_UPLOAD_BYTES, or put the file under the source root."
                )
            grown = update(uploads).where(uploads.c.id == upload_id, retention.IS_KEPT)
            with self._database.transaction() as connection:
                if not connection.execute(grown.values(size=size, touched_at=NOW)).rowcount:
                    raise _stalled(name)
                chunk = {"upload_id": upload_id, "position": position, "data": self._padding + data}
                connection.execute(insert(upload_chunks), chunk)
        return digest.hexdigest()[:_KEY_LENGTH], size

    def _publish(self, upload_id: int, name: str, key: str) -> None:
        """Give the upload its address, unless the same file has that address already."""
        sent = update(uploads).values(retention.SENT)
        own = sent.where(uploads.c.id == upload_id, retention.IS_KEPT).values(key=key)
        while not self._database.write(sent.where(uploads.c.key == key)):
            # A clash means that another sender has just published the same file.
            with suppress(exc.IntegrityError):
                if not self._database.write(own):
                    raise _stalled(name)
                return

    def _delete_if_unpublished(self, upload_id: int) -> None:
        # If the database is what failed, the sweeper deletes it later.
        with suppress(OutageError):
            with self._database.transaction() as connection:
                own = (uploads.c.id == upload_id) & retention.IS_UNFINISHED
                retention.delete_uploads(connection, own)
            self._purger.run_briefly()


def upload_keys(addresses: Iterable[str]) -> set[str]:
    """The keys of the uploads among some addresses."""
    return {key for address in addresses for key in _keys_of(address)}


def folder_address(addresses: Iterable[str], name: str) -> str:
    """The address of these uploads together, as a folder of this name."""
    return _upload("+".join(sorted(upload_keys(addresses))), name, size=0).source


def _stalled(name: str) -> InputError:
    return InputError(f"The upload of {quote(name)} stalled. Send it again.")


def _upload(key: str, name: str, size: int) -> Upload:
    return Upload(source=f"upload://{key}/{percent_encode(name)}", name=name, size=size)


def _gone(address: str) -> InputError:
    return InputError(
        f"{quote(address)}: there is no such upload, or it has been deleted. Upload the file again."
    )


def _keys_of(address: str) -> set[str]:
    found = _ADDRESS.fullmatch(address)
    return set(found[1].lower().split("+")) if found else set()


def _folder_name(address: str) -> str:
    return _file_name(unquote(address.partition("://")[2].partition("/")[2]))


def _file_name(name: str) -> str:
    """The last part of a name, made safe for a file. Its ending stays, to tell the format."""
    last = _UNSAFE_IN_NAME.sub("_", re.split(r"[/\\]", name)[-1].strip())
    short = last.encode()[-_NAME_BYTES:].decode(errors="ignore")
    return short if short.strip(".") else "upload"


def _even(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Regroup the bytes into chunks of equal size. The last may be shorter."""
    held = bytearray()
    for chunk in chunks:
        held += chunk
        while len(held) >= _CHUNK_BYTES:
            yield bytes(held[:_CHUNK_BYTES])
            del held[:_CHUNK_BYTES]
    if held:
        yield bytes(held)
