"""`datasaur://PROJECT_ID`: ask for an export, wait for it, download it."""

from functools import partial
from http import HTTPStatus
from pathlib import Path

import httpx

from labelscore.addresses import quote_address
from labelscore.errors import InputError, OutageError, quote, quote_some
from labelscore.sources.remote.datasaur_api import COMPLETE, Api, Record, connect
from labelscore.sources.remote.http import RefusedError
from labelscore.sources.remote.settings import RemoteSettings

# Giving up means exporting anew, so a poll that meets a passing fault is repeated first.
_POLL_ATTEMPTS = 6

_EXPORT = """query ($input: ExportTextProjectInput!) {
  result: exportTextProject(input: $input) { exportId fileUrl }
}"""
_DELIVERY = """query ($exportId: ID!) {
  result: getExportDeliveryStatus(exportId: $exportId) { deliveryStatus errors { id } }
}"""


class _Export(Record):
    export_id: str
    file_url: str


class _Fault(Record):
    id: str | None = None


class _ExportStatus(Record):
    delivery_status: str
    errors: list[_Fault] | None = None


def download(project_id: str, folder: Path, settings: RemoteSettings) -> Path:
    """Save a completed project's export in the folder."""
    path = folder / f"{project_id}.zip"
    with connect(settings) as api:
        if (status := api.project(project_id).status) != COMPLETE:
            raise InputError(
                f"The Datasaur project {quote(project_id)} is {quote(status)}, not {COMPLETE}. "
                "Have the reviewer mark it as complete."
            )
        request = {
            "projectIds": [project_id],
            "role": "REVIEWER",
            "format": "DATASAUR_SCHEMA",
            "fileName": f"labelscore-{project_id}",
            "method": "FILE_STORAGE",
        }
        export = api.query(_EXPORT, _Export, input=request)
        while not (_is_delivered(api, export) and _save(api, export, path, settings)):
            api.session.pause()
    return path


def _is_delivered(api: Api, export: _Export) -> bool:
    ask = partial(api.query, _DELIVERY, _ExportStatus, exportId=export.export_id)
    delivery = api.session.retry(ask, _POLL_ATTEMPTS, on=OutageError)
    if delivery.delivery_status == "FAILED":
        faults = quote_some(fault.id for fault in delivery.errors or ()) or "no reason given"
        raise OutageError(f"Datasaur's export failed: {faults}. Try again later.")
    return delivery.delivery_status not in ("QUEUED", "IN_PROGRESS")


def _save(api: Api, export: _Export, path: Path, settings: RemoteSettings) -> bool:
    """Download the export, or say that it is not there yet.

    The token is not sent: the link is its own credential, and its host is not Datasaur's.
    """

    def require_tls(url: httpx.URL | str) -> None:
        if settings.datasaur_url.startswith("https:") and not str(url).startswith("https:"):
            raise InputError(f"Datasaur offers the export at {quote_address(url)}, without TLS.")

    require_tls(export.file_url)
    try:
        api.session.download(export.file_url, path, require_tls)
    except RefusedError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            return False
        raise InputError(f"Datasaur's export cannot be downloaded: {error}") from None
    return True
