# ask_python(<variable> <arguments>...)
function(ask_python variable)
  execute_process(COMMAND ${Python_EXECUTABLE} ${ARGN} RESULT_VARIABLE failed
    OUTPUT_VARIABLE answer ERROR_VARIABLE error OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(failed)
    message(FATAL_ERROR "${Python_EXECUTABLE} cannot get what guardjit is built with:\n${error}")
  endif()
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

ask_python(nanobind_DIR -m nanobind --cmake_dir)
find_package(nanobind CONFIG REQUIRED)

# The headers of this host and of the libraries below it, without their code.
add_library(guardjit_cpython_headers INTERFACE)
foreach(library guards jit report store)
  target_include_directories(guardjit_cpython_headers INTERFACE
    $<TARGET_PROPERTY:guardjit_${library},INTERFACE_INCLUDE_DIRECTORIES>)
endforeach()
target_include_directories(guardjit_cpython_headers INTERFACE src)
target_include_directories(guardjit_cpython_headers SYSTEM INTERFACE
  ${Python_INCLUDE_DIRS}/internal/mimalloc)
target_compile_options(guardjit_cpython_headers INTERFACE -fno-strict-aliasing -fno-plt)
# A framework may bring headers of another fmt than the one that our libraries link.
target_link_libraries(guardjit_cpython_headers INTERFACE
  Boost::headers Python::Module fmt::fmt-header-only)

add_library(guardjit_cpython OBJECT
  src/arrays/buffers.cpp
  src/arrays/layout.cpp
  src/arrays/numpy.cpp
  src/base/interruptions.cpp
  src/base/python.cpp
  src/call/kernel_table.cpp
  src/call/vectorcall.cpp
  src/explain/differences.cpp
  src/explain/explainer.cpp
  src/explain/function_log.cpp
  src/frames/call_frame.cpp
  src/frames/running_frames.cpp
  src/frames/starting_frames.cpp
  src/lowering/entry.cpp
  src/lowering/examples.cpp
  src/lowering/lowering.cpp
  src/lowering/python_host.cpp
  src/readers/attributes.cpp
  src/readers/dicts.cpp
  src/readers/equality.cpp
  src/readers/evaluator.cpp
  src/readers/framework.cpp
  src/readers/keyed_items.cpp
  src/readers/numbers.cpp
  src/readers/objects.cpp
  src/readers/ordered_dicts.cpp
  src/readers/running.cpp
  src/readers/sequences.cpp
  src/readers/shared_keys.cpp
  src/readers/shortcuts.cpp
  src/readers/watcher.cpp)
guardjit_configure(guardjit_cpython)
target_compile_options(guardjit_cpython PRIVATE -fvisibility-inlines-hidden
  "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/src/base/no_pytorch.h")
target_link_libraries(guardjit_cpython PRIVATE guardjit_cpython_headers)
# Each call of a CodeCache runs through these, so they are compiled as one.
set_target_properties(guardjit_cpython PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(src/call/kernel_table.cpp src/frames/call_frame.cpp
  src/frames/running_frames.cpp PROPERTIES UNITY_GROUP call_path)
set_source_files_properties(src/arrays/buffers.cpp src/arrays/layout.cpp src/arrays/numpy.cpp
  PROPERTIES UNITY_GROUP arrays)
set_source_files_properties(src/explain/differences.cpp src/explain/explainer.cpp
  src/explain/function_log.cpp PROPERTIES UNITY_GROUP explain)
set_source_files_properties(src/lowering/entry.cpp src/lowering/examples.cpp
  src/lowering/lowering.cpp src/lowering/python_host.cpp PROPERTIES UNITY_GROUP lowering)
# The readers stay apart. Each inlines all that it can see, which in one unit would never end.

# guardjit._core. It holds the only copy of our libraries, and a framework's extension links to it.
nanobind_add_module(guardjit_core NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN guardjit
  src/bind/builder.cpp
  src/bind/caches.cpp
  src/bind/entries.cpp
  src/bind/module.cpp
  src/bind/report.cpp
  src/bind/sources.cpp)
guardjit_configure(guardjit_core)
guardjit_batch(guardjit_core)
set_target_properties(guardjit_core PROPERTIES OUTPUT_NAME _core)
foreach(library cpython guards jit report)
  target_sources(guardjit_core PRIVATE $<TARGET_OBJECTS:guardjit_${library}>)
endforeach()
target_link_libraries(guardjit_core PRIVATE guardjit_cpython_headers guardjit::runtime)
# Only the objects above are exported, which keeps our LLVM apart from any other in the process.
target_link_options(guardjit_core PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic
  LINKER:--gc-sections LINKER:-soname,$<TARGET_FILE_NAME:guardjit_core>)

if(SKBUILD)
  set(package_dir guardjit)
else()
  set(package_dir ${Python_SITEARCH}/guardjit)
endif()
install(TARGETS guardjit_core DESTINATION ${package_dir} COMPONENT python)

add_custom_target(guardjit_python DEPENDS guardjit_core)
if(GUARDJIT_TORCH)
  add_subdirectory(../torch ${PROJECT_BINARY_DIR}/hosts/torch)
endif()
configure_file(../torch/python/_build.py.in _build.py @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_build.py DESTINATION ${package_dir} COMPONENT python)
install(DIRECTORY ../torch/python/guardjit/ DESTINATION ${package_dir} COMPONENT python
  PATTERN __pycache__ EXCLUDE)
