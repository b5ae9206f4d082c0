# The files that events name. With only uploads and remote sources, drop it here and in worker.yaml.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: labelscore-sources
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 20Gi
