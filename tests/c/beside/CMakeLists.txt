# Programs that hold guardjit's LLVM and another one.
add_library(other_llvm SHARED other_llvm.c)

add_library(c_checks STATIC c_checks.c)
target_link_libraries(c_checks PRIVATE guardjit::c)

add_library(checks SHARED checks.cpp)
target_link_libraries(checks PRIVATE guardjit::guardjit)
target_link_options(checks PRIVATE LINKER:--exclude-libs,ALL)

guardjit_configure(checks)
target_compile_options(checks PRIVATE -O0)

# The first library that has a name answers for both, so each order can go wrong in its own way.
foreach(order "c_checks;other_llvm" "other_llvm;c_checks" "checks;other_llvm" "other_llvm;checks")
  list(JOIN order _before_ name)
  add_executable(${name} main.c)
  target_link_libraries(${name} PRIVATE ${order})
  add_test(NAME c.${name} COMMAND ${name})
  set_tests_properties(c.${name} PROPERTIES ENVIRONMENT GUARDJIT_ORC=1)
endforeach()
