# Everything that builds, lints and tests the project, except Kafka itself.
channels: [conda-forge, nodefaults]
dependencies:
  # Toolchain
  - gcc=14.3.0
  - sysroot_linux-64=2.28
  - cmake=4.2.3
  - ninja=1.13.2
  - pkg-config=0.29.2
  # Libraries
  - librdkafka=2.14.1
  - libcurl=8.20.0 # later builds bring in ICU, which would double the image
  - jansson=2.14.1
  - yaml=0.2.5
  - libevent=2.1.12
  - openssl=3.6.2
  - cmocka=2.0.1
  # Linters
  - clang-format=21.1.8
  - clang-tools=21.1.8
  - shellcheck=0.11.0
  - ruff=0.15.9
  - mypy=1.19.1
  - types-pyyaml=6.0.12.20260815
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
  - openjdk=21.0.10
  - maven=3.9.12
  # The lab, end-to-end tests and benchmarks
  - python=3.12
  - python-confluent-kafka=2.14.0
  - pytest=9.0.2
  - pytest-xdist=3.8.0
  - pyyaml=6.0.3
  - cryptography=50.0.2
  - matplotlib-base=3.11.2
  - psutil=7.2.2
  - zsh=5.9
