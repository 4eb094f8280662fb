# One catalogue on a cluster of its own, which the Dask operator makes and removes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../shared
  - dask-job.yaml
