# Nothing here is built by default. run.py and test_limits.py say how it is used.

function(fuzz_program name source library)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  guardjit_configure(${name})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

fuzz_program(read_ir read_ir.cpp guardjit::guards)
fuzz_program(saved_seeds saved_seeds.cpp guardjit::store)

# These link only with libFuzzer. Other builds list them for clang-tidy.
set(fuzzers fuzz_archive fuzz_graph fuzz_guard_file fuzz_ir fuzz_logs fuzz_saved)
fuzz_program(fuzz_archive archive.cpp guardjit_archive)
fuzz_program(fuzz_graph graph.cpp guardjit_listings)
fuzz_program(fuzz_guard_file guard_file.cpp guardjit_guard_files)
fuzz_program(fuzz_ir ir.cpp guardjit::guards)
fuzz_program(fuzz_logs logs.cpp guardjit_logs)
fuzz_program(fuzz_saved saved.cpp guardjit::store)

if(GUARDJIT_LIBFUZZER)
  add_custom_target(fuzzers DEPENDS ${fuzzers} saved_seeds)
  foreach(fuzzer IN LISTS fuzzers)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  endforeach()
  # Coverage of the parsers and of what they feed. The other libraries only have to link.
  foreach(library archive graph guard_files guards listings logs report store torch_hints)
    target_compile_options(guardjit_${library} PRIVATE -O1 -fsanitize=fuzzer-no-link)
  endforeach()
endif()
