add_library(guardjit_cpython STATIC
  src/base/interruptions.cpp
  src/base/python.cpp
  src/call/vectorcall.cpp
  src/frames/call_frame.cpp
  src/frames/running_frames.cpp
  src/frames/starting_frames.cpp
  src/lowering/entry.cpp
  src/lowering/examples.cpp
  src/lowering/lowering.cpp
  src/readers/attributes.cpp
  src/readers/dicts.cpp
  src/readers/equality.cpp
  src/readers/evaluator.cpp
  src/readers/keyed_items.cpp
  src/readers/numbers.cpp
  src/readers/objects.cpp
  src/readers/ordered_dicts.cpp
  src/readers/running.cpp
  src/readers/sequences.cpp
  src/readers/shared_keys.cpp
  src/readers/shortcuts.cpp
  src/readers/watcher.cpp)
add_library(guardjit::cpython ALIAS guardjit_cpython)
guardjit_configure(guardjit_cpython)
target_include_directories(guardjit_cpython PUBLIC src)
target_include_directories(guardjit_cpython SYSTEM PUBLIC ${Python_INCLUDE_DIRS}/internal/mimalloc)
target_compile_options(guardjit_cpython
  PUBLIC -fno-strict-aliasing -fno-plt
  PRIVATE -fvisibility=hidden "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/src/base/no_pytorch.h")
# A framework may bring headers of another fmt than the one that our libraries link.
target_link_libraries(guardjit_cpython
  PUBLIC guardjit::jit guardjit::report Python::Module fmt::fmt-header-only)
