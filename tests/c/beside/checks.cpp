#include <guardjit/checker.h>
#include <guardjit/ir/text.h>

extern "C" bool native_check_works() {
  using namespace guardjit;
  const Checker checker(ir::parse("%a = root 0\nexpect %a, 7\n").value());
  orc::wait();
  const ir::Word seven = 7, eight = 8;
  return checker.is_native() && checker.check(&seven) && !checker.check(&eight);
}
