apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: labelscore
  labels:
    # kube-prometheus-stack selects only what has the name of its own Helm release here.
    release: kube-prometheus-stack
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: labelscore
  endpoints:
    - port: http
      interval: 15s
      authorization:
        credentials: {name: labelscore, key: LABELSCORE_API_TOKEN}
