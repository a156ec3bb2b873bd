# The rehearsal's git server. It only serves; `make release` pushes to it through kubectl exec.
apiVersion: v1
kind: Service
metadata:
  name: git
spec:
  selector: {app.kubernetes.io/name: git}
  ports: [{name: git, port: 9418}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: git
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: git}
  template:
    metadata:
      labels: {app.kubernetes.io/name: git}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      containers:
        - name: git
          # ArgoCD's own image has git.
          image: $image
          command: [sh, -c, git init --bare /git/platform.git && exec git daemon --export-all --reuseaddr --base-path=/git]
          startupProbe:
            tcpSocket: {port: 9418}
            periodSeconds: 1
            failureThreshold: 60
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: git, mountPath: /git}
      volumes:
        - {name: git, emptyDir: {}}
