# Prometheus rules for one installation. Every web server reports the same figures, hence the `max`.
# kubernetes/alerts.yaml has the same rules for one namespace.
groups:
  - name: labelscore
    rules:
      - alert: LabelscoreNotScraped
        expr: absent(labelscore_up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No labelscore web server answers on /metrics, so the other alerts are blind.

      - alert: LabelscoreServerDown
        expr: max by (server) (labelscore_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "labelscore cannot use its {{ $labels.server }} server: it is down, full or read-only. Work resumes when it is back."

      - alert: LabelscoreNoWorkers
        expr: max(labelscore_workers) == 0 and max(labelscore_queue_depth{queue!="tasks"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Work is waiting and no worker is alive.

      - alert: LabelscoreIntakeStalled
        # Intake empties the list as fast as it can commit, whatever the backlog of jobs.
        expr: max(labelscore_queue_depth{queue="events"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Events stay in Redis without becoming jobs.

      - alert: LabelscoreBacklog
        expr: max(labelscore_oldest_job_age_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job has waited over ten minutes to start. Add workers.

      - alert: LabelscoreDeadJobs
        expr: max(labelscore_jobs{state="dead"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "Dead jobs: {{ $value }}. `labelscore jobs list --state dead` says why."

      - alert: LabelscoreUndelivered
        expr: max(labelscore_failed_deliveries) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A receiver is not taking its announcements. The page's Queue says why.
