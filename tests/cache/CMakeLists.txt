guardjit_test(cache_command_test SOURCES command_test.cpp LIBRARIES guardjit::store)
target_compile_definitions(cache_command_test PRIVATE GUARDJIT_COMMAND="$<TARGET_FILE:guardjit_command>")
add_dependencies(cache_command_test guardjit_command)
