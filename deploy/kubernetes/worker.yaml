apiVersion: apps/v1
kind: Deployment
metadata:
  name: labelscore-worker
spec:
  # No `replicas`: scaling.yaml sets them.
  # A rolling update would run two releases on one database, and open too many connections to it.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: labelscore
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: labelscore
        app.kubernetes.io/component: worker
    spec:
      # A worker needs up to 10 s to finish or hand back its jobs.
      terminationGracePeriodSeconds: 20
      automountServiceAccountToken: false
      # They would be variables named LABELSCORE_*.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      # Recreate waits only for this Deployment's old pods. This outwaits the old web servers too.
      initContainers:
        - name: wait-for-old-pods
          image: labelscore
          command: [sleep, "20"]
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: worker
          image: labelscore
          args: [worker, --concurrency, "2", --probe-port, "8001"]
          envFrom:
            - secretRef: {name: labelscore}
          ports:
            - {name: probes, containerPort: 8001}
          # The port opens once the database is migrated and every process has started.
          startupProbe:
            httpGet: {path: /livez, port: probes}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /livez, port: probes}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: sources, mountPath: /sources, readOnly: true}
            - {name: downloads, mountPath: /tmp}
      volumes:
        - name: sources
          persistentVolumeClaim: {claimName: labelscore-sources, readOnly: true}
        - name: downloads
          emptyDir: {}
