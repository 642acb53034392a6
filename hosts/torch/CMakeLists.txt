ask_python(torch_facts "import torch; print(torch.__path__[0], torch.__version__, torch.version.git_version, sep=';')")
list(POP_FRONT torch_facts torch_dir torch_version torch_commit)
set(torch_build "${torch_version} (${torch_commit})" PARENT_SCOPE)
# Only this PyTorch's own headers will do. Conda keeps them in the environment's prefix.
find_path(torch_headers c10/core/TensorImpl.h PATHS ${torch_dir}/include ${torch_dir}/../../../../include
  NO_DEFAULT_PATH NO_CACHE REQUIRED)

nanobind_add_module(guardjit_python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN guardjit
  src/bind/calls.cpp
  src/bind/dynamo_entry.cpp
  src/bind/launchers.cpp
  src/bind/module.cpp
  src/bind/saving.cpp
  src/bind/torch_builder.cpp
  src/c10/global_state.cpp
  src/c10/state.cpp
  src/c10/storage.cpp
  src/c10/tensor.cpp
  src/c10/tensor_array.cpp
  src/c10/torch_framework.cpp
  src/c10/torch_host.cpp
  src/call/call_table.cpp
  src/call/disabled.cpp
  src/call/eval_hook.cpp
  src/call/gate.cpp
  src/call/graph_inputs.cpp
  src/call/handoff.cpp
  src/call/modules.cpp
  src/call/strategy.cpp
  src/call/surroundings.cpp
  src/call/wrapper.cpp
  src/explain/torch_explainer.cpp
  src/launch/generated.cpp
  src/launch/launcher.cpp
  src/launch/training.cpp)
guardjit_configure(guardjit_python)
set_target_properties(guardjit_python PROPERTIES OUTPUT_NAME _C)

target_include_directories(guardjit_python SYSTEM PRIVATE
  ${torch_headers} ${torch_headers}/torch/csrc/api/include)
target_include_directories(guardjit_python PRIVATE src)
set_source_files_properties(src/c10/storage.cpp src/c10/tensor.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-access-control;-Wno-invalid-offsetof")
if(GUARDJIT_SANITIZE)
  # GCC then misjudges the pybind11 that PyTorch's headers bring.
  target_compile_options(guardjit_python PRIVATE -Wno-maybe-uninitialized)
endif()
# Each call runs through these, so they are compiled as one and can be inlined into each other.
set_target_properties(guardjit_python PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(src/call/call_table.cpp src/call/gate.cpp src/call/graph_inputs.cpp
  src/call/handoff.cpp src/call/modules.cpp src/call/surroundings.cpp src/call/wrapper.cpp
  PROPERTIES UNITY_GROUP call_path)
set_source_files_properties(src/launch/generated.cpp src/launch/launcher.cpp src/launch/training.cpp
  PROPERTIES UNITY_GROUP launch)
set_source_files_properties(src/bind/calls.cpp src/bind/dynamo_entry.cpp src/bind/launchers.cpp
  src/bind/module.cpp src/bind/saving.cpp src/bind/torch_builder.cpp PROPERTIES UNITY_GROUP bind)
set_source_files_properties(src/c10/global_state.cpp src/c10/state.cpp src/c10/tensor_array.cpp
  src/c10/torch_framework.cpp src/c10/torch_host.cpp src/explain/torch_explainer.cpp
  PROPERTIES UNITY_GROUP c10)

# `import torch` has loaded its libraries by the time that the extension loads.
target_link_libraries(guardjit_python PRIVATE guardjit_cpython_headers guardjit_torch_hints
  ${torch_dir}/lib/libc10.so ${torch_dir}/lib/libtorch_cpu.so ${torch_dir}/lib/libtorch_python.so)
# CMake does not let one module link another as a library.
target_link_options(guardjit_python PRIVATE $<TARGET_FILE:guardjit_core>)
set_property(TARGET guardjit_python APPEND PROPERTY LINK_DEPENDS $<TARGET_FILE:guardjit_core>)
add_dependencies(guardjit_python guardjit_core)
set_property(TARGET guardjit_python APPEND PROPERTY INSTALL_RPATH $ORIGIN)
target_link_options(guardjit_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
install(TARGETS guardjit_python DESTINATION ${package_dir} COMPONENT python)
