"""Telling others of each result and dead job: on a Redis stream, by webhook, in chat or e-mail."""
