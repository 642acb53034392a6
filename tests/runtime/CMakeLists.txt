guardjit_test(runtime_test
  SOURCES budget_test.cpp code_cache_test.cpp concurrency_test.cpp context_test.cpp
    references_test.cpp reuse_test.cpp saving_test.cpp store_test.cpp
  LIBRARIES guardjit::guardjit)

# A program of its own: replacing operator new blinds the sanitizers to mismatched deletes.
guardjit_test(allocation_test SOURCES allocation_test.cpp LIBRARIES guardjit::runtime)
