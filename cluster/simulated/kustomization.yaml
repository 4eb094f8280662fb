# The DaskJob of ../base, for games that are simulated. Only its workers' image holds the simulator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - target: {kind: DaskJob}
    patch: |-
      - op: replace
        path: /spec/cluster/spec/worker/spec/containers/0/image
        value: gia-simulator
      # One core for the simulator, and a share of another for reading what it writes.
      - op: replace
        path: /spec/cluster/spec/worker/spec/containers/0/resources
        value:
          requests: {cpu: 1250m, memory: 6Gi}
          limits: {cpu: "2", memory: 6Gi}
      # Dask would take the Pod's whole limit for its own, and it does not count the simulator.
      - op: replace
        path: /spec/cluster/spec/worker/spec/containers/0/env/1
        value: {name: MEMORY_LIMIT, value: 4GiB}
