file(GLOB files CONFIGURE_DEPENDS *.guards)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  add_test(NAME check.${name} COMMAND guardjit_command check ${file})
endforeach()

# Checking a file that holds `input` exits with `code`, prints `output` among other things, and
# leaves the file as it was, or as AFTER.
function(expect name code input output)
  cmake_parse_arguments(PARSE_ARGV 4 arg "" "AFTER" "FLAGS")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(WRITE ${folder}/case.cmake "set(EXIT ${code})\nset(FLAGS ${arg_FLAGS})\n"
    "set(INPUT [==[${input}]==])\nset(OUTPUT [==[${output}]==])\nset(AFTER [==[${arg_AFTER}]==])\n")
  add_test(NAME check.${name} WORKING_DIRECTORY ${folder}
    COMMAND ${CMAKE_COMMAND} -DGUARDJIT=$<TARGET_FILE:guardjit_command> -DCASE=case.cmake
      -P ${CMAKE_CURRENT_SOURCE_DIR}/expect.cmake)
endfunction()

set(is_int "guard type_is L.x int\n")

expect(bare_run_passes 0 "${is_int}run {x: 1}" "t.guards:2: pass")
expect(bare_run_fails 1 "${is_int}run {x: 'a'}" "t.guards:2: fail L.x: expected int, found str")
expect(unexpected_pass 1 "${is_int}run {x: 1} => fail" "but the file expects: fail")
expect(unexpected_failure 1 "${is_int}run {x: 1.0} => pass" "but the file expects: pass")
expect(other_message 1 "${is_int}run {x: 1.0} => fail L.x: odd" "0 of 1 as expected")
expect(other_spelling 0
  "guard equals L.x 'a\\tb'\nrun {x: \"it's\"} => fail L.x: expected 'a\\x09b', found 'it\\'s'" "1 of 1 as expected")
expect(no_native_code 1 "${is_int}run {x: 1}" "there is no native code")
expect(interpreter_only 0 "test interpret\n${is_int}run {x: 1}" "1 of 1 as expected")
set_tests_properties(check.no_native_code check.interpreter_only
  PROPERTIES ENVIRONMENT GUARDJIT_ORC=0)

expect(emit_lowered 0 "${is_int}guard equals L.x 1" "%3 = root 0" FLAGS --emit lowered)
expect(emit_ir 0 "${is_int}" "%1 = load.i64 %0" FLAGS --emit ir)
expect(emit_llvm 0 "${is_int}" "load i64, ptr" FLAGS --emit llvm)
expect(emit_asm 0 "${is_int}" "ret" FLAGS --emit asm)
expect(emit_unknown 2 "${is_int}" "--emit" FLAGS --emit pdf)

expect(windows_file 0 "<BOM>guard is_none L.x<CR>\n<CR>\nrun {x: none} => pass<CR>\n" "t.guards:3: pass")
expect(update 0 "<BOM>${is_int}run {x: 1} # a<CR>\nrun {x: ''}  => pass # b<CR>\n" "2 updated"
  FLAGS --update
  AFTER "<BOM>${is_int}run {x: 1} => pass # a<CR>\nrun {x: ''}  => fail L.x: expected int, found str # b<CR>\n")

function(refuse name input message)
  expect(refuses_${name} 2 "${input}" "t.guards:${message}")
endfunction()

refuse(empty_file "" "1:1: expected a guard or a run, found the end of the file")
refuse(no_run "${is_int}" " expected a run, found none")
refuse(statement "gaurd is_none L.x" "1:1: expected guard, run, case, let, class or test, found 'gaurd'")
refuse(predicate "guard typeis L.x int" "1:7: expected a predicate (type_is, id_is,")
refuse(source "guard is_none x" "1:15: expected a source such as L.x, G.x or state.x, found 'x'")
refuse(state_name "guard is_none state['a#']" "1:20: expected '.', found '['")
refuse(type "guard type_is L.x Int" "1:19: expected none, bool, int,")
refuse(trailing_text "guard is_none L.x 1" "1:19: expected the end of the line, found '1'")
refuse(open_string "run {x: 'a}\n" "1:9: expected a closing quote for this string, found the end of the line")
refuse(open_bracket "run {x: 1\n" "2:1: expected ',' or '}', found the end of the file")
refuse(escape "run {x: 'é\\q'}" "1:11: expected one of")
refuse(wide_integer "run {x: 9223372036854775808}" "1:9: expected an integer of 64 bits")
refuse(bad_number "run {x: 1.2.3}" "1:9: expected a number that a float can hold, found '1.2.3'")
refuse(missing_value "${is_int}run {y: 1}" "2:10: expected a value for L.x, found '}'")
refuse(repeated_name "run {x: 1, L.x: 2}" "1:12: expected each name once")
refuse(repeated_key "run {x: {a: 1, 'a': 2}}" "1:16: expected a new key, found 'a'")
refuse(unknown_attribute "class A(b)\nrun {x: A(c: 1)}" "2:11: expected an attribute of A, found 'c'")
refuse(late_guard "run {x: 1}\n${is_int}" "2:1: expected 'case' to begin a new set of guards")
refuse(expectation "run {} => passes" "1:8: expected '=> pass', or '=> fail'")
refuse(strides "run {x: tensor(int8, [2], strides: [])}" "1:27: expected 1 strides, found 0")
refuse(rank "run {x: tensor(int8, [1,1,1,1,1,1,1,1,1])}" "1:39: expected at most 8 dimensions")
refuse(operand "guard shape L.x + * 2" "1:19: expected a number, a source, a function or '(', found '*'")
refuse(arity "guard shape abs(1, 2)" "1:13: expected one argument for abs, found 2")
refuse(malformed_guard "guard length_is L.x -1" "1:7: cannot guard len(L.x) == -1")
refuse(lowering "${is_int}guard length_is L.t.size(0) 1\nrun {x: 1, t: 1}"
  "2:7: cannot check len(L.t.size()[0]) == 1: L.t.size()[0]: expected a type with a length, found int")

string(REPEAT "(" 1000 parentheses)
refuse(deep_expression "guard shape ${parentheses}" "1:113: expected at most 100 levels of nesting")
set(chain "let v0 = []\n")
foreach(i RANGE 99)
  math(EXPR next "${i} + 1")
  string(APPEND chain "let v${next} = [v${i}]\n")
endforeach()
refuse(deep_value "${chain}" "101:13: expected at most 100 levels of nesting")
string(REPEAT "0 < (" 14 opening)
string(REPEAT ") < 2" 14 closing)
string(REPEAT "guard shape ${opening}L.x${closing}\n" 100 chains)
expect(refuses_chained_comparisons 2 "${chains}" "to repeat at most 2097152 tokens in all")
set(attributes "")
foreach(i RANGE 1 1024)
  string(APPEND attributes "a${i},")
endforeach()
expect(refuses_wide_class 2 "class A(${attributes}b)" "expected at most 1024 attributes, found 'b'")
string(REPEAT "A()," 4097 objects)
refuse(many_attributes "class A(${attributes})\nrun {x: [${objects}]}"
  "2:16394: expected objects with at most 4194304 attributes in all")
expect(open_quotes 1 "run {} => fail it's \"#\" \\' # note" "expects: fail it's \"#\" \\'\n")

expect(refuses_missing_file 2 "${is_int}run {x: 1}" "absent.guards: cannot read it" FLAGS absent.guards)
expect(refuses_endless_file 2 "${is_int}run {x: 1}" "expected at most 4 MiB" FLAGS /dev/zero)
