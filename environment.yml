# Everything that ./dev builds, tests and lints with. A change here updates .conda/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx=16.2.0
  - sysroot_linux-64=2.28  # the oldest C library that the wheel runs with
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - lld=22.1.0
  # C++ libraries
  - llvmdev=22.1.0
  - libboost-devel=1.91.0
  - fmt=12.1.0
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - libzip=1.12.1
  - gtest=1.17.0
  - gmock=1.17.0
  - benchmark=1.9.5
  # LLVM's CMake package asks for these
  - libxml2-devel=2.15.4
  - zlib=1.3.2
  - zstd=1.5.7
  # The PyTorch host
  - python=3.13.16
  - pytorch-cpu=2.14.1
  - transformers=5.9.0
  - nanobind=2.12.0
  - scikit-build-core=1.1.1
  - pytest=9.1.1
  - matplotlib-base=3.11.2  # for the benchmark's chart
  - tabulate=0.10.0  # torch.fx prints its tables with it
  - numba=0.68.0  # for the example of a kernel launcher, and as its benchmark's peer
  # The report's page is tested in a browser
  - firefox=157.0
  - gtk3=3.24.52  # Firefox needs it and ALSA, even headless
  - alsa-lib=1.2.16.1
  - geckodriver=0.37.1
  - selenium=4.51.0
  # Linters
  - clang-22=22.1.0  # for the builtin headers that clang-tidy needs
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - mypy=1.20.0
  - ruff=0.16.9
