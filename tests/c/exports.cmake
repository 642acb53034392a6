# LIBRARY must define the functions that HEADER declares and no other name. It must also ask for none
# of LLVM's, which another LLVM in the process could answer.
function(list_symbols variable which)
  execute_process(COMMAND ${NM} --dynamic --portability ${which} ${LIBRARY}
    OUTPUT_VARIABLE lines COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE " [^\n]*\n" ";" names "${lines}")
  set(${variable} ${names} PARENT_SCOPE)
endfunction()

file(READ ${HEADER} header)
string(REGEX REPLACE "typedef void gj_show" "" header "${header}")
string(REGEX MATCHALL "gj_[a-z0-9_]+\\(|gj_show_[a-z]+" declared "${header}")
list(TRANSFORM declared REPLACE "\\(" "")
list(REMOVE_DUPLICATES declared)

list_symbols(defined --defined-only)
set(missing ${declared})
list(REMOVE_ITEM missing ${defined})
list(REMOVE_ITEM defined ${declared})
list_symbols(wanted --undefined-only)
list(FILTER wanted INCLUDE REGEX "llvm|LLVM")
if(missing OR defined OR wanted)
  message(FATAL_ERROR "Not exported: ${missing}\nNot in the header: ${defined}\nImported: ${wanted}")
endif()
