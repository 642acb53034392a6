# Runs `guardjit check` on a file in the current folder that holds INPUT, and compares the exit
# code, the output, and what the file holds afterwards. CASE is a script that sets these.
include(${CASE})

# Control characters would not survive in the script.
string(ASCII 13 cr)
string(ASCII 239 187 191 bom)
foreach(text INPUT AFTER)
  string(REPLACE "<CR>" "${cr}" ${text} "${${text}}")
  string(REPLACE "<BOM>" "${bom}" ${text} "${${text}}")
endforeach()

file(WRITE t.guards "${INPUT}")
execute_process(COMMAND ${GUARDJIT} check ${FLAGS} t.guards
  RESULT_VARIABLE code OUTPUT_VARIABLE output ERROR_VARIABLE output)

string(FIND "${output}" "${OUTPUT}" at)
if(NOT code STREQUAL EXIT OR at EQUAL -1)
  message(FATAL_ERROR "expected exit ${EXIT} and:\n${OUTPUT}\nfound exit ${code} and:\n${output}")
endif()

if(AFTER STREQUAL "")
  set(AFTER "${INPUT}")
endif()
string(HEX "${AFTER}" expected)
file(READ t.guards found HEX)
if(NOT found STREQUAL expected)
  message(FATAL_ERROR "expected t.guards to hold:\n${AFTER}")
endif()
