# A comment
apiVersion: v1
kind: Config
current-context: main
clusters:
- name: lab
  cluster: &lab {server: "https://127.0.0.1:6443", certificate-authority: ca.crt}
- name: other
  cluster: {<<: *lab, insecure-skip-tls-verify: yes}
contexts:
- name: main
  context: {cluster: lab, user: me, namespace: kafka}
users:
- name: me
  user:
    token: |
      abc
    tokenFile: token
    as: !!str 1000
    exec: {command: ./login, args: [a, 010, 6.048e+08, ~], env: null}
