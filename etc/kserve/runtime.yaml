# Serves the weftd.ini at the top of an InferenceService's storageUri.
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata:
  name: weft
spec:
  annotations:
    prometheus.kserve.io/path: /metrics
    prometheus.kserve.io/port: "8080"
  supportedModelFormats:
    - name: weft
      autoSelect: true
  protocolVersions:
    - v2
  containers:
    - name: kserve-container
      # Built from the Dockerfile beside this file. Give the name that your cluster pulls it by.
      image: weftd:0.1.0
      args:
        - --config=/mnt/models/weftd.ini
        - --set=listen=0.0.0.0:8080
        # As many as limits.cpu, or weftd would start one for each processor of the node.
        - --set=threads=2
      ports:
        - containerPort: 8080
          protocol: TCP
      readinessProbe:
        httpGet:
          path: /v2/health/ready
          port: 8080
      resources:
        requests:
          cpu: "2"
          memory: 2Gi
        limits:
          cpu: "2"
          memory: 2Gi
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop:
            - ALL
        readOnlyRootFilesystem: true
        runAsNonRoot: true
