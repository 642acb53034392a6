find_package(Python 3.12...<3.14 REQUIRED COMPONENTS Interpreter Development.Module)

function(ask_python variable code)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "${code}" RESULT_VARIABLE failed
    OUTPUT_VARIABLE answer ERROR_VARIABLE error OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(failed)
    message(FATAL_ERROR "GUARDJIT_TORCH needs torch and nanobind in ${Python_EXECUTABLE}:\n${error}")
  endif()
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

ask_python(nanobind_DIR "import nanobind; print(nanobind.cmake_dir())")
ask_python(torch_facts "import torch; print(torch.__path__[0], torch.__version__, torch.version.git_version, sep=';')")
list(POP_FRONT torch_facts torch_dir torch_version torch_commit)
find_package(nanobind CONFIG REQUIRED)
# Only this PyTorch's own headers will do. Conda keeps them in the environment's prefix.
find_path(torch_headers c10/core/TensorImpl.h PATHS ${torch_dir}/include ${torch_dir}/../../../../include
  NO_DEFAULT_PATH NO_CACHE REQUIRED)

nanobind_add_module(guardjit_python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN guardjit
  src/ambient.cpp
  src/attributes.cpp
  src/bind_builder.cpp
  src/bind_calls.cpp
  src/bind_entry.cpp
  src/bind_report.cpp
  src/call_table.cpp
  src/calls.cpp
  src/dicts.cpp
  src/differences.cpp
  src/entry.cpp
  src/equality.cpp
  src/eval_hook.cpp
  src/evaluator.cpp
  src/examples.cpp
  src/frame.cpp
  src/function_log.cpp
  src/global_state.cpp
  src/graph_inputs.cpp
  src/handoff.cpp
  src/host.cpp
  src/interruptions.cpp
  src/module.cpp
  src/modules.cpp
  src/numbers.cpp
  src/python.cpp
  src/region.cpp
  src/running_frames.cpp
  src/sequences.cpp
  src/starting_frames.cpp
  src/state.cpp
  src/storage.cpp
  src/strategy.cpp
  src/tensor.cpp
  src/watcher.cpp
  src/wrapper.cpp)
guardjit_configure(guardjit_python)
set_target_properties(guardjit_python PROPERTIES OUTPUT_NAME _C)

target_include_directories(guardjit_python SYSTEM PRIVATE
  ${torch_headers} ${torch_headers}/torch/csrc/api/include ${Python_INCLUDE_DIRS}/internal/mimalloc)
set_source_files_properties(src/storage.cpp src/tensor.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-access-control;-Wno-invalid-offsetof")
if(GUARDJIT_SANITIZE)
  # GCC then misjudges the pybind11 that PyTorch's headers bring.
  set_property(SOURCE src/storage.cpp src/strategy.cpp src/tensor.cpp
    APPEND PROPERTY COMPILE_OPTIONS -Wno-maybe-uninitialized)
endif()
target_compile_options(guardjit_python PRIVATE -fno-strict-aliasing -fno-plt)
# Each call runs through these, so they are compiled as one and can be inlined into each other.
set_target_properties(guardjit_python PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(src/ambient.cpp src/call_table.cpp src/entry.cpp src/frame.cpp
  src/graph_inputs.cpp src/handoff.cpp src/modules.cpp src/region.cpp src/wrapper.cpp
  PROPERTIES UNITY_GROUP call_path)

# `import torch` has loaded its libraries by the time that the extension loads. It may bring headers
# of another fmt than the one that our libraries link.
target_link_libraries(guardjit_python PRIVATE guardjit::jit guardjit::report fmt::fmt-header-only
  ${torch_dir}/lib/libc10.so ${torch_dir}/lib/libtorch_cpu.so ${torch_dir}/lib/libtorch_python.so)
# Keeps our LLVM apart from any other in the process.
target_link_options(guardjit_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)

configure_file(python/_build.py.in _build.py @ONLY)
if(SKBUILD)
  set(package_dir guardjit)
else()
  set(package_dir ${Python_SITEARCH}/guardjit)
endif()
install(TARGETS guardjit_python DESTINATION ${package_dir} COMPONENT python)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_build.py DESTINATION ${package_dir} COMPONENT python)
install(DIRECTORY python/guardjit/ DESTINATION ${package_dir} COMPONENT python PATTERN __pycache__ EXCLUDE)
