# The extension is built once for each release of PyTorch, from that release's own headers. Only a
# few sources include those, and the rest is compiled once.

set(GUARDJIT_TORCH_HEADERS ${CMAKE_CURRENT_BINARY_DIR}/headers CACHE PATH
  "Where the headers of each release of PyTorch are kept, if none is installed")
ask_python(builds ${CMAKE_CURRENT_SOURCE_DIR}/find_headers.py ${GUARDJIT_TORCH_HEADERS})

add_library(guardjit_torch OBJECT
  src/bind/calls.cpp
  src/bind/dynamo_entry.cpp
  src/bind/launchers.cpp
  src/bind/module.cpp
  src/bind/saving.cpp
  src/bind/torch_builder.cpp
  src/c10/torch_host.cpp
  src/call/call_table.cpp
  src/call/disabled.cpp
  src/call/eval_hook.cpp
  src/call/gate.cpp
  src/call/graph_inputs.cpp
  src/call/handoff.cpp
  src/call/modules.cpp
  src/call/surroundings.cpp
  src/call/wrapper.cpp
  src/explain/torch_explainer.cpp)
guardjit_configure(guardjit_torch)
target_include_directories(guardjit_torch PUBLIC src)
target_link_libraries(guardjit_torch PUBLIC guardjit_cpython_headers guardjit_torch_hints
  PRIVATE nanobind-static)
target_compile_definitions(guardjit_torch PRIVATE NB_DOMAIN=guardjit)
# Each call runs through these, so they are compiled as one and can be inlined into each other.
set_target_properties(guardjit_torch PROPERTIES
  CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(src/call/call_table.cpp src/call/gate.cpp src/call/graph_inputs.cpp
  src/call/handoff.cpp src/call/modules.cpp src/call/surroundings.cpp src/call/wrapper.cpp
  PROPERTIES UNITY_GROUP call_path)
set_source_files_properties(src/bind/calls.cpp src/bind/dynamo_entry.cpp src/bind/launchers.cpp
  src/bind/module.cpp src/bind/saving.cpp src/bind/torch_builder.cpp src/c10/torch_host.cpp
  src/explain/torch_explainer.cpp PROPERTIES UNITY_GROUP bind)

# `import torch` has loaded the real library by the time that the extension loads, and the loader
# finds it by this name.
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(guardjit_torch_stand_in SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(guardjit_torch_stand_in PROPERTIES OUTPUT_NAME torch_python)

function(guardjit_extension tag headers)
  set(target guardjit_torch_${tag})
  nanobind_add_module(${target} NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN guardjit
    src/c10/fields.cpp
    src/c10/global_state.cpp
    src/c10/state.cpp
    src/c10/storage.cpp
    src/c10/tensor.cpp
    src/c10/tensor_array.cpp
    src/c10/torch_framework.cpp
    src/call/strategy.cpp
    src/launch/generated.cpp
    src/launch/launcher.cpp
    src/launch/training.cpp)
  guardjit_configure(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _C-${tag} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${target} SYSTEM PRIVATE ${headers} ${headers}/torch/csrc/api/include)
  # We read private fields. GCC misjudges the pybind11 that PyTorch's headers bring.
  target_compile_options(${target} PRIVATE -fno-access-control -Wno-invalid-offsetof
    $<$<BOOL:${GUARDJIT_SANITIZE}>:-Wno-maybe-uninitialized>)
  target_link_libraries(${target} PRIVATE guardjit_torch guardjit_torch_stand_in)
  # CMake does not let one module link another as a library.
  target_link_options(${target} PRIVATE $<TARGET_FILE:guardjit_core>
    LINKER:--no-as-needed LINKER:--exclude-libs,ALL LINKER:--gc-sections)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS $<TARGET_FILE:guardjit_core>)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  add_dependencies(${target} guardjit_core)
  add_dependencies(guardjit_python ${target})
  install(TARGETS ${target} DESTINATION ${package_dir} COMPONENT python)
endfunction()

while(builds)
  list(POP_FRONT builds tag headers)
  guardjit_extension(${tag} ${headers})
endwhile()
