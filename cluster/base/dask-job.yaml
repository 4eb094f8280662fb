apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: gia-catalogue
  namespace: gia
spec:
  cluster:
    spec:
      scheduler:
        spec:
          <<: &pod
            automountServiceAccountToken: false
            securityContext:
              runAsNonRoot: true
              runAsUser: 10001
              seccompProfile: {type: RuntimeDefault}
            volumes:
              - name: scratch
                emptyDir: {sizeLimit: 20Gi}
          containers:
            - name: scheduler
              <<: &container
                image: gia-dist
                securityContext:
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities: {drop: [ALL]}
                volumeMounts:
                  - {name: scratch, mountPath: /tmp}
              args: [dask, scheduler, --host, $(POD_IP), --dashboard-address, "$(POD_IP):8787"]
              env:
                - &pod-ip {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
                # A node that goes away counts against the tasks that it held.
                - {name: DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES, value: "5"}
                - {name: DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL, value: 2 minutes}
              ports:
                - {name: tcp-comm, containerPort: 8786}
                - {name: http-dashboard, containerPort: 8787}
              readinessProbe:
                httpGet: {path: /health, port: http-dashboard}
              resources:
                requests: {cpu: "1", memory: 2Gi}
                limits: {cpu: "1", memory: 2Gi}
        service:
          type: ClusterIP
          selector:
            dask.org/cluster-name: gia-catalogue  # Rename it by hand: namePrefix does not.
            dask.org/component: scheduler
          ports:
            - {name: tcp-comm, port: 8786, targetPort: tcp-comm}
            - {name: http-dashboard, port: 8787, targetPort: http-dashboard}
      worker:
        replicas: 8
        spec:
          <<: *pod
          containers:
            - name: worker
              <<: *container
              # One thread a process, since small games spend much of their time under the GIL.
              args: [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "1",
                     --memory-limit, $(MEMORY_LIMIT), --host, $(POD_IP),
                     --no-dashboard, --dashboard-address, "$(POD_IP):0"]
              env:
                - *pod-ip
                - {name: MEMORY_LIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
              envFrom:
                - secretRef: {name: gia-storage, optional: true}
              resources:
                requests: {cpu: "1", memory: 4Gi}
                limits: {cpu: "1", memory: 4Gi}
  job:
    spec:
      <<: *pod
      # The operator's default would restart a failed runner for ever.
      restartPolicy: Never
      activeDeadlineSeconds: 21600
      containers:
        - name: runner
          <<: *container
          # The timeout leaves time for new nodes to come up.
          args: [gia, catalogue, $(GIA_MANIFEST), --out, $(GIA_OUT), --exit-zero, --timeout, "900"]
          envFrom:
            - configMapRef: {name: gia-settings}
            - secretRef: {name: gia-storage, optional: true}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
