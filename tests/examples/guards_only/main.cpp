#include <guardjit/ir/interpreter.h>
#include <guardjit/ir/text.h>

int main() {
  using namespace guardjit::ir;
  const Interpreter check(parse("%x = root 0\nexpect %x, 7").value());
  const Word seven = 7, eight = 8;
  return check.run(&seven) && !check.run(&eight) ? 0 : 1;
}
