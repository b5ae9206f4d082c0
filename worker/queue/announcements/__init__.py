"""Announcing each result and dead job: on a Redis stream, by webhook, in chat or by e-mail."""
