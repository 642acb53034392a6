#pragma once

#include <guardjit/ir/code.h>
#include <guardjit/result.h>

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

namespace guardjit::testing {

/// An embedder's JIT, for one function of four pointers that returns the side exit which it took.
/// It uses the C interface of ORC, whose headers compile in a fraction of the time.
class LlvmTrace {
public:
  static constexpr std::int64_t kDone = -1;

  LlvmTrace() {
    const std::vector<llvm::Type*> pointers(4, b.getPtrTy());
    function = llvm::Function::Create(llvm::FunctionType::get(b.getInt64Ty(), pointers, false),
                                      llvm::Function::ExternalLinkage, "trace", module_);
    function->setDoesNotThrow();
    for (llvm::Argument& argument : function->args())
      arguments.push_back(&argument);
    b.SetInsertPoint(block());
  }

  llvm::BasicBlock* block() { return llvm::BasicBlock::Create(context_, "", function); }
  /// A new block that returns `number`.
  llvm::BasicBlock* side_exit(std::int64_t number) {
    return llvm::ReturnInst::Create(context_, b.getInt64(number), block())->getParent();
  }

  /// Ends the function where the builder stands. The backend may fuse what arithmetic it likes.
  void compile(bool optimises) {
    b.CreateRet(b.getInt64(kDone));
    std::string faults;
    if (llvm::raw_string_ostream out(faults); llvm::verifyModule(module_, &out))
      throw Error(faults);

    const Owned<LLVMOpaqueTargetMachine> machine = host_machine();
    auto& target = *reinterpret_cast<llvm::TargetMachine*>(machine.get());
    target.Options.AllowFPOpFusion = llvm::FPOpFusion::Fast;
    module_.setTargetTriple(target.getTargetTriple());
    module_.setDataLayout(target.createDataLayout());
    const Owned<LLVMOpaquePassBuilderOptions> options(LLVMCreatePassBuilderOptions(),
                                                      LLVMDisposePassBuilderOptions);
    if (optimises)
      check(LLVMRunPasses(llvm::wrap(&module_), "default<O2>", machine.get(), options.get()));

    LLVMMemoryBufferRef buffer = nullptr;
    if (char* why = nullptr; LLVMTargetMachineEmitToMemoryBuffer(
            machine.get(), llvm::wrap(&module_), LLVMObjectFile, &why, &buffer))
      throw Error(why);
    LLVMOrcLLJITRef jit = nullptr;
    check(LLVMOrcCreateLLJIT(&jit, nullptr));
    jit_.reset(jit, LLVMOrcDisposeLLJIT);
    check(LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), buffer));
    check(LLVMOrcLLJITLookup(jit, &entry_, "trace"));
  }

  std::int64_t run(const ir::Word* words) const {
    using Entry = std::int64_t (*)(ir::Word, ir::Word, ir::Word, ir::Word);
    return ir::from_word<Entry>(entry_)(words[0], words[1], words[2], words[3]);
  }

private:
  template <class T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  static void check(LLVMErrorRef error) {
    if (error)
      throw Error(LLVMGetErrorMessage(error));
  }

  static Owned<LLVMOpaqueTargetMachine> host_machine() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    const Owned<char> processor(LLVMGetHostCPUName(), LLVMDisposeMessage);
    const Owned<char> features(LLVMGetHostCPUFeatures(), LLVMDisposeMessage);
    return {LLVMCreateTargetMachine(LLVMGetFirstTarget(), LLVM_HOST_TRIPLE, processor.get(),
                                    features.get(), LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                    LLVMCodeModelSmall),
            LLVMDisposeTargetMachine};
  }

  llvm::LLVMContext context_;
  llvm::Module module_{"trace", context_};
  std::shared_ptr<LLVMOrcOpaqueLLJIT> jit_;
  LLVMOrcExecutorAddress entry_ = 0;

public:
  llvm::IRBuilder<> b{context_};
  llvm::Function* function;
  std::vector<llvm::Value*> arguments;
};

} // namespace guardjit::testing
