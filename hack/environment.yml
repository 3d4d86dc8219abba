# Everything that builds, lints and tests the project, except Kafka, Maven and requirements.txt.
channels: [conda-forge, nodefaults]
dependencies:
  # Toolchain
  - gcc=16.2.0
  - sysroot_linux-64=2.28
  - cmake=4.4.4
  - ninja=1.13.2
  - pkg-config=0.29.2
  # Libraries
  - librdkafka=2.14.1
  - libcurl=8.23.0
  - jansson=2.15.0
  - yaml=0.2.5
  - libevent=2.1.12
  - openssl=3.6.5 # the libraries above have no builds for 4
  - cmocka=2.0.1
  # Linters
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - shellcheck=0.11.0
  # Packaging and monitoring
  - kustomize=5.8.1
  - crane=0.21.6
  - patchelf=0.19.2
  - prometheus=2.34.0
  - lua=5.5.0
  # Servers and their clients
  - etcd=3.4.16
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  - kubernetes-helm=4.2.0
  - openjdk=25.0.2
  - maven=3.9.16 # only fetches the Maven that hack/setup names
  # The lab, end-to-end tests and benchmarks
  - python=3.15
  - zsh=5.9
