# Compiles misuse.cpp once, since parsing the headers is nearly all of the cost, and compares the
# errors with its comments.
cmake_policy(VERSION 3.25)
set(source ${CMAKE_CURRENT_LIST_DIR}/misuse.cpp)
list(REMOVE_ITEM INCLUDES "")
list(TRANSFORM INCLUDES PREPEND -I)
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${COMPILER} -std=c++20 -fsyntax-only ${FLAGS} ${SYSROOT}
    ${INCLUDES} ${source}
  ERROR_VARIABLE output)

function(expect_count pattern expected)
  string(REGEX MATCHALL "${pattern}" found "${output}")
  list(LENGTH found count)
  if(NOT count EQUAL expected)
    message(FATAL_ERROR "${output}\nExpected ${expected} of '${pattern}', found ${count}")
  endif()
endfunction()

file(STRINGS ${source} lines)
set(number 0)
set(messages "")
foreach(line IN LISTS lines)
  math(EXPR number "${number} + 1")
  if(line MATCHES "// refused: (.*)")
    list(APPEND messages "${CMAKE_MATCH_1}")
    expect_count("misuse.cpp:${number}:[0-9]+:[^\n]*(required from here|requested here)" 1)
  endif()
endforeach()

list(LENGTH messages total)
expect_count(" error: " ${total})
foreach(words IN LISTS messages)
  set(alike ${messages})
  list(FILTER alike INCLUDE REGEX "${words}")
  list(LENGTH alike count)
  expect_count(" error: static[^\n]*guardjit: [^\n]*${words}" ${count})
endforeach()
