guardjit_library(runtime
  src/context/abstract_mode.cpp
  src/context/global_context.cpp
  src/context/rebase.cpp
  src/context/subgraph_cache.cpp
  src/context/tracing_context.cpp
  src/dispatch/budget.cpp
  src/dispatch/compile_lock.cpp
  src/dispatch/dispatcher.cpp
  src/dispatch/entry_table.cpp
  src/dispatch/reclaimer.cpp
  src/dispatch/references.cpp
  src/dispatch/saved_entries.cpp
  src/dispatch/watchpoint.cpp)
target_link_libraries(guardjit_runtime
  PUBLIC guardjit::jit guardjit::report guardjit::store Threads::Threads PRIVATE fmt::fmt)
target_compile_definitions(guardjit_runtime PRIVATE GUARDJIT_VERSION="${PROJECT_VERSION}")
guardjit_batch(guardjit_runtime)
set_target_properties(guardjit_runtime PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
