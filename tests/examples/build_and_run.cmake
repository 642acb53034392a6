# Builds examples/NAME against the installed package, as another project would, and compares what it
# prints with NAME.txt.
set(source ${SOURCE}/examples/${NAME})
file(REMOVE_RECURSE ${WORK}/${NAME})
# Only one of them is also a benchmark.
if(NOT NAME STREQUAL array_jit)
  set(unoptimised -DCMAKE_BUILD_TYPE=None)
endif()
execute_process(COMMAND ${CMAKE_COMMAND} -S ${source} -B ${WORK}/${NAME} -C ${WORK}/settings.cmake
  ${unoptimised} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} --build ${WORK}/${NAME} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_CTEST_COMMAND} --test-dir ${WORK}/${NAME} --output-on-failure
  COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${WORK}/${NAME}/${NAME} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)

# Where the sources lie, and how a compiler names a function, vary.
string(REGEX REPLACE "[^ ]*(main.cpp:[0-9]+) in [^\n]*" "\\1" output "${output}")
file(READ ${CMAKE_CURRENT_LIST_DIR}/${NAME}.txt expected)
if(NOT output STREQUAL expected)
  file(WRITE ${WORK}/${NAME}.txt "${output}")
  message(FATAL_ERROR "${NAME} printed ${WORK}/${NAME}.txt, which differs from ${NAME}.txt")
endif()
