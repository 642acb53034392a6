# What the libraries need. The installed package includes this file too.

function(guardjit_lacks what debian conda)
  message(FATAL_ERROR "guardjit needs ${what}, and did not find it. Install it with\n"
    "  apt-get install ${debian}\nor\n  conda install -c conda-forge ${conda}\n"
    "or add its prefix to CMAKE_PREFIX_PATH.")
endfunction()

# guardjit_require(<package> <version> <Debian's name> <conda-forge's name> [arguments of find_package])
macro(guardjit_require package version debian conda)
  find_package(${package} ${version} CONFIG QUIET ${ARGN})
  if(NOT ${package}_FOUND)
    guardjit_lacks("${package} ${version}" "${debian}" "${conda}")
  endif()
endmacro()

find_package(Threads REQUIRED)
guardjit_require(Boost 1.74 libboost-dev libboost-devel)
guardjit_require(fmt 9 libfmt-dev fmt)

# Debian keeps each LLVM under a prefix of its own, and LLVM accepts only an exact minor version.
guardjit_require(LLVM 22.1 "llvm-22-dev libzstd-dev" "llvmdev=22 libxml2-devel zlib zstd"
  PATHS /usr/lib/llvm-22)
