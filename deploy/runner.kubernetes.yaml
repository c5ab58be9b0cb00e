# Runners for a server elsewhere, one on each of as many nodes as `replicas` says. See docs/hosting.md.
# It needs Kubernetes 1.33, Linux 6.3, and a namespace at the Pod Security level "privileged".
apiVersion: apps/v1
kind: Deployment
metadata:
  name: thera-runner
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app: thera-runner
  # An old runner must leave its node before a new one can come.
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      hostUsers: false # An unmasked /proc is allowed only in a user namespace.
      # Two runners on one node would choose the same cores.
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: *labels
      containers:
        - name: runner
          image: registry.example/thera # built from deploy/Dockerfile
          args: [thera, runner, --slots, "2"]
          envFrom:
            - secretRef:
                name: thera-runner # THERA_SERVER and THERA_RUNNER_TOKEN
          # A core for each slot, and room for two bots of 1 GiB in each.
          resources:
            requests: &resources
              cpu: "2"
              memory: 5Gi
            limits: *resources
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            # The default profiles forbid the sandbox its namespaces, its mounts and its own /proc.
            seccompProfile:
              type: Unconfined
            appArmorProfile:
              type: Unconfined
            procMount: Unmasked
