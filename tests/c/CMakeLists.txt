# These include no header of ours but c.h.
guardjit_test(c_test SOURCES cache_test.cpp guards_test.cpp LIBRARIES guardjit::c)
target_compile_options(c_test PRIVATE -O0)

add_test(NAME c.exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:guardjit::c>
  -DHEADER=${PROJECT_SOURCE_DIR}/hosts/c/include/guardjit/c.h -P ${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake)

# tests/examples builds the VM from an installed copy. Here it gets our warnings and sanitizers.
set(vm ${PROJECT_SOURCE_DIR}/examples/vm)
add_library(vm_machine OBJECT ${vm}/heap.c ${vm}/host.c ${vm}/interpreter.c ${vm}/recorder.c)
add_executable(vm_main ${vm}/main.c)
add_executable(vm_random_test ${vm}/random_test.c)
foreach(target vm_machine vm_main vm_random_test)
  guardjit_configure(${target})
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE -pedantic)
  target_link_libraries(${target} PRIVATE guardjit::c)
endforeach()
target_link_libraries(vm_main PRIVATE vm_machine)
target_link_libraries(vm_random_test PRIVATE vm_machine)

if(GUARDJIT_SANITIZE)
  add_test(NAME c.vm COMMAND vm_main)
  # Each seed takes two seconds here.
  add_test(NAME c.vm_random COMMAND vm_random_test 0 3)
else()
  add_subdirectory(beside)
endif()
