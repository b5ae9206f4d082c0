"""The service's status, and the metrics and health checks that are made from it."""
