# All that a build with TSan runs: the tests in which threads meet. To keep that build short, it
# compiles only the files that hold them.
function(threads_test name library)
  guardjit_test(${name} SOURCES ${ARGN} LIBRARIES ${library} FILTER *Thread*:*Race*:Reclaimer.*:Engine*)
endfunction()

threads_test(source_threads_test guardjit::guards ../guards/guards_test.cpp)
threads_test(engine_threads_test guardjit::jit ../jit/engine_test.cpp ../jit/watched_checker_test.cpp)
threads_test(cache_threads_test guardjit::runtime
  ../runtime/concurrency_test.cpp ../runtime/saving_test.cpp)
threads_test(c_threads_test guardjit::c ../c/cache_test.cpp)
threads_test(value_threads_test guardjit::native ../native/structs_test.cpp ../native/values_test.cpp)
threads_test(watch_threads_test guardjit::native ../native/watch_test.cpp)
threads_test(trace_threads_test guardjit::native ../trace/jit_test.cpp)
