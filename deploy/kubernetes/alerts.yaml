# The rules of ../alerts.yaml, for the namespace of kustomization.yaml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: labelscore
  labels:
    # kube-prometheus-stack selects only what has the name of its own Helm release here.
    release: kube-prometheus-stack
spec:
  groups:
    - name: labelscore
      rules:
        - alert: LabelscoreNotScraped
          expr: absent(labelscore_up{namespace="labelscore"})
          for: 5m
          labels: {severity: critical, namespace: labelscore}
          annotations:
            summary: No labelscore web server answers on /metrics, so the other alerts are blind.

        - alert: LabelscoreServerDown
          expr: max by (server) (labelscore_up{namespace="labelscore"}) == 0
          for: 2m
          labels: {severity: critical, namespace: labelscore}
          annotations:
            summary: "labelscore cannot use its {{ $labels.server }} server: it is down, full or read-only. Work resumes when it is back."

        - alert: LabelscoreNoWorkers
          expr: max(labelscore_workers{namespace="labelscore"}) == 0 and max(labelscore_queue_depth{namespace="labelscore",queue!="tasks"}) > 0
          for: 2m
          labels: {severity: critical, namespace: labelscore}
          annotations:
            summary: Work is waiting and no worker is alive.

        - alert: LabelscoreIntakeStalled
          # Intake empties the list as fast as it can commit, whatever the backlog of jobs.
          expr: max(labelscore_queue_depth{namespace="labelscore",queue="events"}) > 0
          for: 10m
          labels: {severity: warning, namespace: labelscore}
          annotations:
            summary: Events stay in Redis without becoming jobs.

        - alert: LabelscoreBacklog
          expr: max(labelscore_oldest_job_age_seconds{namespace="labelscore"}) > 600
          for: 5m
          labels: {severity: warning, namespace: labelscore}
          annotations:
            summary: A job has waited over ten minutes to start. Add workers.

        - alert: LabelscoreDeadJobs
          expr: max(labelscore_jobs{namespace="labelscore",state="dead"}) > 0
          labels: {severity: warning, namespace: labelscore}
          annotations:
            summary: "Dead jobs: {{ $value }}. `labelscore jobs list --state dead` says why."

        - alert: LabelscoreUndelivered
          expr: max(labelscore_failed_deliveries{namespace="labelscore"}) > 0
          for: 15m
          labels: {severity: warning, namespace: labelscore}
          annotations:
            summary: A receiver is not taking its announcements. The page's Queue says why.
