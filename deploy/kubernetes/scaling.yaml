# Intake empties the Redis list at once, so its length says nothing of the backlog.
# The backlog is the ledger's due jobs. Running jobs count too, so that busy workers are kept.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: labelscore-worker
spec:
  scaleTargetRef:
    name: labelscore-worker
  minReplicaCount: 1
  # With two web servers, this many workers stay within PostgreSQL's default of 100 connections.
  maxReplicaCount: 6
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090
        query: >-
          max(labelscore_queue_depth{namespace="labelscore",queue="jobs"})
          + max(labelscore_jobs{namespace="labelscore",state="running"})
        # Jobs for each worker. Under its two slots, since a large project has only as many parts
        # due as there are slots, and would otherwise never call for another worker.
        threshold: "1.5"
        # While the database is down there is no figure, and the count stays as it is.
        ignoreNullValues: "false"
