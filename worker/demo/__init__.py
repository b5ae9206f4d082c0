"""The demo: the sample projects, sent through the real queue."""

from worker.samples import news, tickets

__all__ = ["news", "tickets"]
