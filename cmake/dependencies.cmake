# What the libraries need. The installed package includes this file too.

function(guardjit_advice variable what debian conda)
  string(CONCAT advice "guardjit needs ${what}, and did not find it. Install it with\n"
    "  apt-get install ${debian}\nor\n  conda install -c conda-forge ${conda}\n"
    "or add its prefix to CMAKE_PREFIX_PATH.")
  set(${variable} "${advice}" PARENT_SCOPE)
endfunction()

function(guardjit_lacks what debian conda)
  guardjit_advice(advice "${what}" "${debian}" "${conda}")
  message(FATAL_ERROR "${advice}")
endfunction()

# guardjit_require(<package> <version> <Debian's name> <conda-forge's name> [arguments of find_package])
macro(guardjit_require package version debian conda)
  find_package(${package} ${version} CONFIG QUIET ${ARGN})
  if(NOT ${package}_FOUND)
    guardjit_lacks("${package} ${version}" "${debian}" "${conda}")
  endif()
endmacro()

# Sets LLVM's own variables, and guardjit_no_llvm to what to say if it is not found.
macro(guardjit_find_llvm)
  # LLVM's package runs C compile checks.
  enable_language(C)
  # Debian keeps each LLVM under a prefix of its own, and LLVM accepts only an exact minor version.
  find_package(LLVM 22.1 CONFIG QUIET PATHS /usr/lib/llvm-22)
  guardjit_advice(guardjit_no_llvm "LLVM 22.1" "llvm-22-dev libzstd-dev"
    "llvmdev=22 libxml2-devel zlib zstd")
endmacro()

find_package(Threads REQUIRED)
guardjit_require(Boost 1.74 libboost-dev libboost-devel)
guardjit_require(fmt 9 libfmt-dev fmt)
