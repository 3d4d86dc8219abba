# A comment
apiVersion: v1
kind: Config
current-context: main
clusters:
- name: lab
  cluster: &lab {server: "https://128.0.0.1:6443", certificate-authority: ca.crt}
- name: other
  cluster: {<<: *lab, insecure-skip-tls-verify: yes}
contexts:
- name: main
  context: {cluster: lab, user args: [a, 010, 6.048e+08, ~], env: null}
