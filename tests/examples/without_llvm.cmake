# Runs the README's program against a package with GUARDJIT_LLVM=OFF. Only guardjit_orc and the
# package's own files differ from this build's, so only they are made, over a copy of its prefix.
set(parent ${WORK})
set(WORK ${parent}/without_llvm)
file(REMOVE_RECURSE ${WORK})
file(COPY ${parent}/prefix DESTINATION ${WORK})
file(WRITE ${WORK}/settings.cmake "include([[${parent}/settings.cmake]])\n"
  "set(guardjit_ROOT [[${WORK}/prefix]] CACHE INTERNAL \"\")\n")

function(run_cmake)
  execute_process(COMMAND ${CMAKE_COMMAND} ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

run_cmake(-S ${SOURCE} -B ${WORK}/build -C ${WORK}/settings.cmake -DGUARDJIT_LLVM=OFF
  -DGUARDJIT_TOOLS=OFF -DCMAKE_OPTIMIZE_DEPENDENCIES=ON -DCMAKE_INSTALL_LIBDIR=${LIBDIR})
run_cmake(--build ${WORK}/build --target guardjit_orc)
file(COPY_FILE ${WORK}/build/jit/libguardjit_orc.a ${WORK}/prefix/${LIBDIR}/libguardjit_orc.a)
file(REMOVE_RECURSE ${WORK}/prefix/${LIBDIR}/cmake/guardjit)
run_cmake(-DCMAKE_INSTALL_PREFIX=${WORK}/prefix -DCMAKE_INSTALL_LOCAL_ONLY=ON
  -DCOMPONENT=libraries -P ${WORK}/build/cmake_install.cmake)

set(NAME embed)
include(${CMAKE_CURRENT_LIST_DIR}/build_and_run.cmake)

foreach(project build embed)
  file(STRINGS ${WORK}/${project}/CMakeCache.txt search REGEX "^LLVM_DIR")
  if(search)
    message(FATAL_ERROR "${WORK}/${project} looked for LLVM")
  endif()
endforeach()
