"""Starts the processes of `worker` and `up`, and keeps them running."""
