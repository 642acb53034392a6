# Installs the libraries, then builds and runs examples/embed against them as another project would.
function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

set(work ${BUILD}/installed)
file(REMOVE_RECURSE ${work})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/prefix --component libraries)
run(${CMAKE_COMMAND} -S ${EXAMPLE} -B ${work}/build -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER}
  -DCMAKE_PREFIX_PATH=${PREFIXES} -Dguardjit_ROOT=${work}/prefix)
run(${CMAKE_COMMAND} --build ${work}/build)
run(${work}/build/embed)
if(NOT output STREQUAL "kernel 0\nkernel 0\nkernel 1\n")
  message(FATAL_ERROR "The example printed:\n${output}")
endif()
