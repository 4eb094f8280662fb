apiVersion: batch/v1
kind: Job
metadata:
  name: gia-plain
  namespace: gia
spec:
  # Each new attempt resumes from the results that the last one stored.
  backoffLimit: 3
  activeDeadlineSeconds: 21600
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: scratch
          emptyDir: {sizeLimit: 20Gi}
      containers:
        - name: runner
          image: gia-dist
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
          # Its worker processes fill the limits below, and listen on the Pod's loopback alone.
          args: [gia, catalogue, $(GIA_MANIFEST), --out, $(GIA_OUT), --exit-zero]
          envFrom:
            - configMapRef: {name: gia-settings}
            - secretRef: {name: gia-storage, optional: true}
          resources:
            requests: {cpu: "8", memory: 16Gi}
            limits: {cpu: "8", memory: 16Gi}
