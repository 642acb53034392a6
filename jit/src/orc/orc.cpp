#include "orc.h"

#include "codegen.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

namespace guardjit::orc {

struct Orc::State {
  State(std::unique_ptr<llvm::TargetMachine> machine,
        std::unique_ptr<llvm::orc::ExecutorProcessControl> process)
      : machine(std::move(machine)), session(std::move(process)), linker(session) {
    // The error of a failed lookup names only the symbol. LLVM reports the cause here.
    session.setErrorReporter([this](llvm::Error error) { cause = toString(std::move(error)); });
  }
  ~State() { consumeError(session.endSession()); }

  std::unique_ptr<llvm::TargetMachine> machine;
  llvm::orc::ExecutionSession session;
  llvm::orc::ObjectLinkingLayer linker;
  std::string cause;
  std::size_t libraries = 0;
};

namespace {

Error converted(llvm::Error error) { return Error("LLVM: " + toString(std::move(error))); }

/// Returns an object file or assembly. With no file type, it returns the LLVM IR as text.
Result<std::string> translate(const ir::Code& code, llvm::TargetMachine& machine,
                              std::optional<llvm::CodeGenFileType> file_type) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(file_type.has_value());
  llvm::Module module("guards", context);
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  if (generate(code, module) > 2 * ir::Code::kMaxStackWords)
    return Error("native code for these guards would take too much of the stack");
  assert(!llvm::verifyModule(module, &llvm::errs()));

  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  llvm::legacy::PassManager passes;
  if (!file_type)
    module.print(stream, nullptr);
  else if (machine.addPassesToEmitFile(passes, stream, nullptr, *file_type))
    return Error("LLVM: this target cannot emit code");
  passes.run(module);
  return std::string(output);
}

} // namespace

Orc::Orc(std::unique_ptr<State> state) : state_(std::move(state)) {}
Orc::Orc(Orc&&) noexcept = default;
Orc::~Orc() = default;

Result<Orc> Orc::create() {
  if (llvm::InitializeNativeTarget() || llvm::InitializeNativeTargetAsmPrinter())
    return Error("LLVM: no backend for this processor");
  auto target = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!target)
    return converted(target.takeError());
  target->setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  target->setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
  target->getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  auto machine = target->createTargetMachine();
  if (!machine)
    return converted(machine.takeError());
  auto process = llvm::orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<llvm::orc::InPlaceTaskDispatcher>());
  if (!process)
    return converted(process.takeError());
  return Orc(std::make_unique<State>(std::move(*machine), std::move(*process)));
}

Result<Orc::Unit> Orc::compile(const ir::Code& code) {
  const auto object = translate(code, *state_->machine, llvm::CodeGenFileType::ObjectFile);
  if (!object)
    return object.error();

  // Each routine has its own library, which holds its host functions and is freed as a unit.
  auto& session = state_->session;
  auto& library = session.createBareJITDylib("check" + std::to_string(++state_->libraries));
  const auto failure = [&](llvm::Error error) {
    free({nullptr, &library});
    const Error reported = converted(std::move(error));
    return state_->cause.empty() ? reported : Error("LLVM: " + std::exchange(state_->cause, {}));
  };

  llvm::orc::SymbolMap functions;
  for (std::size_t i = 0; i < code.functions.size(); ++i)
    functions[session.intern(function_symbol(code, i))] = {
        llvm::orc::ExecutorAddr::fromPtr(code.functions[i]->entry), llvm::JITSymbolFlags::Callable};
  if (auto error = library.define(llvm::orc::absoluteSymbols(std::move(functions))))
    return failure(std::move(error));
  if (auto error =
          state_->linker.add(library, llvm::MemoryBuffer::getMemBufferCopy(object.value())))
    return failure(std::move(error));
  auto symbol = session.lookup({&library}, kEntrySymbol);
  if (!symbol)
    return failure(symbol.takeError());
  return Unit{symbol->getAddress().toPtr<Routine::Entry>(), &library};
}

void Orc::free(const Unit& unit) {
  // The worst that a failure does is leave pages mapped.
  consumeError(state_->session.removeJITDylib(*unit.library));
  state_->session.getSymbolStringPool()->clearDeadEntries();
}

Result<std::string> Orc::listing(const ir::Code& code, Listing form) {
  return form == Listing::Llvm
             ? translate(code, *state_->machine, std::nullopt)
             : translate(code, *state_->machine, llvm::CodeGenFileType::AssemblyFile);
}

} // namespace guardjit::orc
