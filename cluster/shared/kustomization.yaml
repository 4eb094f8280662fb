# What every way of running needs. Apply base, long-lived or plain-job, which include it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - network-policy.yaml
configMapGenerator:
  - name: gia-settings
    namespace: gia
    literals:
      - GIA_MANIFEST=s3://my-bucket/catalogue.toml
      - GIA_OUT=s3://my-bucket/results
    options:
      # kustomize would not follow a new name into the operator's resources.
      disableNameSuffixHash: true
