# What the libraries need. The installed package includes this file too.

find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt 9 CONFIG REQUIRED)

# Debian keeps each LLVM under a prefix of its own, and LLVM accepts only an exact minor version.
find_package(LLVM 22.1 CONFIG REQUIRED PATHS /usr/lib/llvm-22)
