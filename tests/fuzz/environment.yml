# What hack/fuzz needs besides hack/environment.yml: a compiler with libFuzzer.
channels: [conda-forge, nodefaults]
dependencies:
  - clang-21=21.1.8
  - compiler-rt=21.1.8
  - llvm-tools-21=21.1.8 # for llvm-symbolizer
  - libstdcxx-devel_linux-64=14.3.0
