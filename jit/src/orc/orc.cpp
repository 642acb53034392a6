#include "orc.h"

#include "codegen.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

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

/// The linker has cleaned the caches. On AArch64, each core that will run the new code must also
/// discard the instructions that it has already fetched, and only the kernel can make it.
llvm::Error synchronize_cores(const llvm::Triple& triple) {
  if (triple.isAArch64())
    for (const int command : {MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE,
                              MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE})
      if (syscall(SYS_membarrier, command, 0, 0) != 0)
        return llvm::createStringError(llvm::errnoAsErrorCode(), "membarrier is not available");
  return llvm::Error::success();
}

enum class Output : std::uint8_t { Text, Bitcode, Assembly, Object };

Result<std::string> translate(const ir::Code& code, llvm::TargetMachine& machine, Output form,
                              Orc::Addresses* addresses = nullptr) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(form != Output::Text);
  llvm::Module module("guards", context);
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  if (generate(code, module, addresses) > 2 * ir::Code::kMaxStackWords)
    return Error("native code for these guards would take too much of the stack");
  assert(!llvm::verifyModule(module, &llvm::errs()));

  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  llvm::legacy::PassManager passes;
  const auto file_type = form == Output::Object ? llvm::CodeGenFileType::ObjectFile
                                                : llvm::CodeGenFileType::AssemblyFile;
  if (form == Output::Text)
    module.print(stream, nullptr);
  else if (form == Output::Bitcode)
    llvm::WriteBitcodeToFile(module, stream);
  else if (machine.addPassesToEmitFile(passes, stream, nullptr, file_type))
    return Error("LLVM: this target cannot emit code");
  passes.run(module);
  return std::string(output);
}

} // namespace

bool has_llvm() { return true; }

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

Result<std::string> Orc::compile(const ir::Code& code, Addresses* addresses) {
  return translate(code, *state_->machine, Output::Object, addresses);
}

Result<std::string> Orc::key(const ir::Code& code, Addresses& addresses) {
  // The check IR would not do: it lacks the hosts' shortcuts, and how this build generates code.
  const llvm::TargetMachine& machine = *state_->machine;
  const auto bitcode = translate(code, *state_->machine, Output::Bitcode, &addresses);
  if (!bitcode)
    return bitcode.error();
  std::string key = "LLVM " LLVM_VERSION_STRING;
  llvm::raw_string_ostream out(key);
  out << ' ' << machine.getTargetCPU() << ' ' << machine.getTargetFeatureString();
  for (const int option : {int(machine.getRelocationModel()), int(machine.getCodeModel()),
                           int(machine.getOptLevel()), int(machine.Options.AllowFPOpFusion)})
    out << ' ' << option;
  out << ' ' << llvm::toHex(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bitcode.value())));
  return key;
}

Result<Orc::Unit> Orc::link(const ir::Code& code, const Addresses& addresses,
                            std::string_view object) {
  // Each routine has its own library, which holds its host functions and is freed as a unit.
  auto& session = state_->session;
  auto& library = session.createBareJITDylib("check" + std::to_string(++state_->libraries));
  const auto failure = [&](llvm::Error error) {
    free({nullptr, &library});
    const Error reported = converted(std::move(error));
    return state_->cause.empty() ? reported : Error("LLVM: " + std::exchange(state_->cause, {}));
  };

  llvm::orc::SymbolMap symbols;
  for (std::size_t i = 0; i < code.functions.size(); ++i)
    symbols[session.intern(function_symbol(code, i))] = {
        llvm::orc::ExecutorAddr::fromPtr(code.functions[i]->entry), llvm::JITSymbolFlags::Callable};
  for (std::size_t i = 0; i < addresses.size(); ++i)
    symbols[session.intern(address_symbol(i))] = {llvm::orc::ExecutorAddr(addresses[i]), {}};
  if (auto error = library.define(llvm::orc::absoluteSymbols(std::move(symbols))))
    return failure(std::move(error));
  if (auto error = state_->linker.add(library, llvm::MemoryBuffer::getMemBufferCopy(object)))
    return failure(std::move(error));
  auto symbol = session.lookup({&library}, kEntrySymbol);
  if (!symbol)
    return failure(symbol.takeError());
  if (auto error = synchronize_cores(state_->machine->getTargetTriple()))
    return failure(std::move(error));
  return Unit{symbol->getAddress().toPtr<Routine::Entry>(), &library};
}

void Orc::free(const Unit& unit) {
  // The worst that a failure does is leave pages mapped.
  consumeError(state_->session.removeJITDylib(*unit.library));
  state_->session.getSymbolStringPool()->clearDeadEntries();
}

Result<std::string> Orc::listing(const ir::Code& code, Listing form) {
  return translate(code, *state_->machine, form == Listing::Llvm ? Output::Text : Output::Assembly);
}

} // namespace guardjit::orc
