"""Responses that wait for a computation, which the runner does on another thread."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from pydantic_core import to_json

from worker.web.dependencies import AppRunner
from worker.web.downloads import MEDIA_TYPES, Download
from worker.web.runner import Computation, Runner

# This tells OpenAPI what a download's route answers with.
FILE_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"description": "The file.", "content": {kind: {} for kind in MEDIA_TYPES.values()}}
}


@dataclass(frozen=True)
class Responder:
    """Makes a request's response. Each method waits until it is ready or the client has left."""

    request: Request
    runner: Runner

    async def json(self, computation: Computation[Any]) -> Response:
        """Respond with the result as JSON. A result in bytes is taken to be JSON already."""
        encoded = await self.runner.result(computation.then(_encode), self.request.is_disconnected)
        return Response(encoded, media_type="application/json")

    async def file(self, computation: Computation[Download]) -> Response:
        """Respond with the result as a file to download."""
        file = await self.runner.result(computation, self.request.is_disconnected)
        headers = {"Content-Disposition": file.content_disposition}
        return Response(file.content, headers=headers, media_type=file.media_type)


def _encode(found: object) -> bytes:
    return found if isinstance(found, bytes) else to_json(found)


async def _responder(request: Request, runner: AppRunner) -> Responder:
    return Responder(request, runner)


Respond = Annotated[Responder, Depends(_responder)]
