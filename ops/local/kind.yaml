kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
    extraPortMappings:
      - {containerPort: 30080, hostPort: 8080, listenAddress: 127.0.0.1}
    # With one node there is nobody to elect, and a lease lost on a busy laptop would restart them.
    kubeadmConfigPatches:
      - |
        kind: ClusterConfiguration
        controllerManager:
          extraArgs: {leader-elect: "false"}
        scheduler:
          extraArgs: {leader-elect: "false"}
