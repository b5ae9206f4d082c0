"""What every long-running process shares: logs, Sentry, and waiting out an outage."""
