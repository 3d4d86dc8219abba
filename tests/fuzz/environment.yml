# What hack/fuzz needs besides hack/environment.yml: a compiler with libFuzzer.
channels: [conda-forge, nodefaults]
dependencies:
  - clang-22=22.1.0
  - compiler-rt=22.1.0
  - llvm-tools-22=22.1.0 # for llvm-symbolizer
  - libstdcxx-devel_linux-64=16.2.0
