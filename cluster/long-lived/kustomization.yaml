# A cluster that stays up and scales itself, for `--scheduler tcp://gia-scheduler.gia:8786`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../shared
  - dask-cluster.yaml
