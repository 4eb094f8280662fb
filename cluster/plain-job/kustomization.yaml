# One catalogue in one Pod, with no operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../shared
  - job.yaml
