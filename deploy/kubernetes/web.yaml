apiVersion: apps/v1
kind: Deployment
metadata:
  name: labelscore-web
spec:
  replicas: 2
  # A rolling update would run two releases on one database, and open too many connections to it.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: labelscore
      app.kubernetes.io/component: web
  template:
    metadata:
      labels:
        app.kubernetes.io/name: labelscore
        app.kubernetes.io/component: web
    spec:
      terminationGracePeriodSeconds: 20
      automountServiceAccountToken: false
      # They would be variables named LABELSCORE_*.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      # Recreate waits only for this Deployment's old pods. This outwaits the old workers too.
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
        - name: web
          image: labelscore
          args: [serve, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - secretRef: {name: labelscore}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /livez, port: http}
            timeoutSeconds: 5
          # Not /healthz: results stay readable while Redis or the workers are down.
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: labelscore
  labels:
    app.kubernetes.io/name: labelscore
spec:
  selector:
    app.kubernetes.io/name: labelscore
    app.kubernetes.io/component: web
  ports:
    - {name: http, port: 80, targetPort: http}
