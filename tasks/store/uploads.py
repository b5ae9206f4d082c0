"""Uploaded files, kept in chunks in the database so that every worker can read them."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import quote as percent_encode

from sqlalchemy import ColumnElement, Connection, delete, exc, exists, insert, select, update

from labelscore import limits
from labelscore.errors import InputError, OutageError, quote
from labelscore.sources.fetch import Fetched
from labelscore.temporary import TemporaryFolder
from schemas.jobs import Upload
from schemas.settings import Settings
from tasks.store.clock import NOW
from tasks.store.database import AnyRow, Database
from tasks.store.errors import TooLargeError
from tasks.store.tables import jobs, projects, upload_chunks, upload_uses, uploads

_CHUNK_BYTES = limits.MIB
_KEY_LENGTH = 32
# The name at the end of an address is only there for people to read.
_ADDRESS = re.compile(rf"\s*upload://([0-9a-f]{{{_KEY_LENGTH}}})(/.*)?\s*", re.IGNORECASE)
_UNSAFE_IN_NAME = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_NAME_BYTES = 200
# An upload whose server died is deleted after the first, and one that no event named after the
# second.
_UNFINISHED_SECONDS = 60 * 60
_UNUSED_SECONDS = 24 * 60 * 60
_EVENT_FOLLOWS_SECONDS = 10 * 60

_ITS_USES = upload_uses.c.key == uploads.c.key
_IS_USED = exists().where(_ITS_USES)
# A job that has not ended may still read it.
_IS_AWAITED = exists().where(
    _ITS_USES, jobs.c.id == upload_uses.c.job_id, jobs.c.state.not_in(["done", "discarded"])
)
# It has just been sent again, so another event is about to name it.
_IS_EXPECTED = (uploads.c.touched_at > NOW - _EVENT_FOLLOWS_SECONDS) & ~exists().where(
    _ITS_USES, jobs.c.id == upload_uses.c.job_id, jobs.c.created_at >= uploads.c.touched_at
)
# The files of a project's completion are read again when a reading option changes.
_IS_CURRENT = exists().where(
    _ITS_USES,
    projects.c.id == upload_uses.c.project_id,
    (upload_uses.c.job_id == projects.c.completion_job_id)
    | projects.c.options.contains(uploads.c.key),
)


class Uploads:
    """The same name and content always get the same address, so sending a file twice is safe."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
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
            self._publish(upload_id, key)
        finally:
            # If the database is what failed, a later upload or `prune` deletes the rest.
            with suppress(OutageError):
                self._delete((uploads.c.id == upload_id) & uploads.c.key.is_(None))
        return _upload(key, name, size)

    def get(self, address: str) -> Upload:
        """The upload at an address. If there is none, an InputError says so."""
        upload = self._row(address)
        return _upload(upload.key, upload.name, upload.size)

    @contextmanager
    def fetch(self, address: str) -> Iterator[Fetched]:
        """An upload as a temporary file under its own name, until the context ends."""
        upload = self._row(address)
        chunk = select(upload_chunks.c.data).where(upload_chunks.c.upload_id == upload.id)
        with TemporaryFolder() as folder:
            path = folder / upload.name
            with path.open("wb") as file:
                for position in range(-(-upload.size // _CHUNK_BYTES)):
                    data = self._database.value(chunk.where(upload_chunks.c.position == position))
                    if data is None:
                        raise _gone(address)
                    file.write(data)
            yield Fetched(path, upload.name, shared=False)

    def prune(self, seconds: float) -> None:
        """Delete the old uploads that no job awaits and no current completion names."""
        is_old = uploads.c.key.is_not(None) & (uploads.c.touched_at <= NOW - seconds)
        self._delete(is_old & ~_IS_AWAITED & ~_IS_CURRENT)
        self.delete_abandoned()
        self._database.write(delete(upload_uses).where(~exists().where(_ITS_USES)))

    def delete_abandoned(self) -> None:
        """Delete the uploads that were never finished, or that no event came for."""
        unfinished = uploads.c.key.is_(None) & (uploads.c.touched_at < NOW - _UNFINISHED_SECONDS)
        self._delete(unfinished | ((uploads.c.touched_at < NOW - _UNUSED_SECONDS) & ~_IS_USED))
        if not self._store_text:
            with self._database.transaction() as connection:
                delete_read_uploads(connection)

    def _row(self, address: str) -> AnyRow:
        key = _key_of(address)
        upload = self._database.row(select(uploads).where(uploads.c.key == key)) if key else None
        if upload is None:
            raise _gone(address)
        return upload

    def _write(self, upload_id: int, name: str, chunks: Iterable[bytes]) -> tuple[str, int]:
        """Each chunk has a transaction of its own, so that a slow sender holds up nobody."""
        digest, size = hashlib.sha256(f"{name}\0".encode()), 0
        for position, data in enumerate(_even(chunks)):
            digest.update(data)
            if (size := size + len(data)) > self._limit:
                raise TooLargeError(
                    f"{quote(name)} is larger than the limit of {self._limit:,} bytes for an "
                    "upload. Raise LABELSCORE_UPLOAD_BYTES, or put the file under the source root."
                )
            grown = update(uploads).where(uploads.c.id == upload_id)
            with self._database.transaction() as connection:
                if not connection.execute(grown.values(size=size, touched_at=NOW)).rowcount:
                    raise InputError(f"The upload of {quote(name)} stalled. Send it again.")
                chunk = {"upload_id": upload_id, "position": position, "data": data}
                connection.execute(insert(upload_chunks), chunk)
        return digest.hexdigest()[:_KEY_LENGTH], size

    def _publish(self, upload_id: int, key: str) -> None:
        """Give the upload its address, unless the same file has that address already."""
        touch = update(uploads).values(touched_at=NOW)
        if not self._database.write(touch.where(uploads.c.key == key)):
            with suppress(exc.IntegrityError):
                self._database.write(touch.where(uploads.c.id == upload_id).values(key=key))

    def _delete(self, which: ColumnElement[bool]) -> None:
        self._database.write(delete(uploads).where(which))


def record_uses(
    connection: Connection, project_id: str, job_id: int, addresses: Iterable[str]
) -> None:
    """Tie the uploads among an event's addresses to its job and project."""
    if keys := {key for address in addresses if (key := _key_of(address))}:
        uses = [{"key": key, "job_id": job_id, "project_id": project_id} for key in keys]
        connection.execute(insert(upload_uses), uses)


def delete_uploads_of(connection: Connection, project_id: str) -> None:
    """Delete a project's uploads, except those that another project has named too."""
    its_uses = delete(upload_uses).where(upload_uses.c.project_id == project_id)
    keys = set(connection.scalars(its_uses.returning(upload_uses.c.key)))
    connection.execute(delete(uploads).where(uploads.c.key.in_(keys), ~_IS_USED))


def delete_read_uploads(connection: Connection) -> None:
    """Delete the uploads whose jobs have all ended, for when text must not be kept."""
    read = select(uploads.c.id).where(_IS_USED, ~_IS_AWAITED, ~_IS_EXPECTED)
    # Jobs of other projects may be deleting the same ones, and must not wait for each other.
    free = read.with_for_update(skip_locked=True).correlate(None)
    connection.execute(delete(uploads).where(uploads.c.id.in_(free)))


def _upload(key: str, name: str, size: int) -> Upload:
    return Upload(source=f"upload://{key}/{percent_encode(name)}", name=name, size=size)


def _gone(address: str) -> InputError:
    return InputError(
        f"{quote(address)}: there is no such upload, or it has been deleted. Upload the file again."
    )


def _key_of(address: str) -> str | None:
    found = _ADDRESS.fullmatch(address)
    return found[1].lower() if found else None


def _file_name(name: str) -> str:
    """The last part of a name, made safe for a file. Its ending stays, to tell the format."""
    last = _UNSAFE_IN_NAME.sub("_", re.split(r"[/\\]", name)[-1].strip())
    short = last.encode()[-_NAME_BYTES:].decode(errors="ignore")
    return short if short.strip(".") else "upload"


def _even(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes in chunks of one size, but for the last."""
    held = bytearray()
    for chunk in chunks:
        held += chunk
        while len(held) >= _CHUNK_BYTES:
            yield bytes(held[:_CHUNK_BYTES])
            del held[:_CHUNK_BYTES]
    if held:
        yield bytes(held)
