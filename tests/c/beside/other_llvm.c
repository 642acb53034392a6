/* Stands in for another release of LLVM. It defines names that guardjit's LLVM defines and calls,
 * and it calls them itself through the dynamic linker, as libLLVM.so does. */

/* NOLINTBEGIN(readability-identifier-naming) */

static int calls;

void LLVMInitializeX86TargetInfo(void) { ++calls; }
void LLVMInitializeX86Target(void) { ++calls; }
void LLVMInitializeAArch64TargetInfo(void) { ++calls; }
void LLVMInitializeAArch64Target(void) { ++calls; }

/* This is the constructor of llvm::LLVMContext. */
void construct_context(void* memory) __asm__("_ZN4llvm11LLVMContextC1Ev");
void construct_context(void* memory) {
  (void)memory;
  ++calls;
}

/* NOLINTEND(readability-identifier-naming) */

/* Makes five calls, and gives how many this library has ever received. */
int use_other_llvm(void) {
  void* context = 0;
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  construct_context((void*)&context);
  return calls;
}
