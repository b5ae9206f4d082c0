# Redis, PostgreSQL and the Secret `labelscore` are yours to provide: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# The queries in alerts.yaml and scaling.yaml name it too.
namespace: labelscore
resources:
  - sources.yaml
  - web.yaml
  - worker.yaml
  # These three need the Prometheus Operator and KEDA. Without them, leave these out.
  - scraping.yaml
  - alerts.yaml
  - scaling.yaml
images:
  - name: labelscore
    newName: registry.example.org/labelscore
    newTag: 0.2.0
