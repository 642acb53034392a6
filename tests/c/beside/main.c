#include <stdbool.h>
#include <stdio.h>

int use_other_llvm(void);
/* Compiles a check with guardjit's LLVM, and says whether that code gives the right verdicts. */
bool native_check_works(void);

int main(void) {
  const int before = use_other_llvm();
  const bool works = native_check_works();
  const int after = use_other_llvm();
  printf("The other LLVM got %d of its 5 calls, and then %d of 10. The native check %s.\n", before,
         after, works ? "works" : "does not work");
  return before == 5 && after == 10 && works ? 0 : 1;
}
