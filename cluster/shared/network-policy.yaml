# Whoever reaches a Dask scheduler or worker can run code on it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gia-scheduler
  namespace: gia
spec:
  podSelector:
    matchLabels: {dask.org/component: scheduler}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: dask.org/component, operator: In, values: [worker, job-runner]}
        - podSelector:
            matchLabels: {gia-dist/client: "true"}
      ports:
        - port: 8786
    # The operator asks how many workers are wanted, and which may go.
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: dask-operator}
          podSelector:
            matchLabels: {app.kubernetes.io/name: dask-kubernetes-operator}
      ports:
        - port: 8786
        - port: 8787
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gia-workers
  namespace: gia
spec:
  podSelector:
    matchLabels: {dask.org/component: worker}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: dask.org/component, operator: In, values: [scheduler, worker]}
