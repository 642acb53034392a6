#pragma once

#include <guardjit/jit/engine.h>

namespace llvm::orc {
class JITDylib;
} // namespace llvm::orc

namespace guardjit::orc {

/// Turns check IR into machine code in this process. Not thread-safe.
class Orc {
public:
  /// Machine code, which stays in memory until it is given to free().
  struct Unit {
    Routine::Entry entry = nullptr;
    llvm::orc::JITDylib* library = nullptr;
  };

  static Result<Orc> create();
  Orc(Orc&&) noexcept;
  ~Orc();

  /// What an object file leaves to link(), beside the host functions.
  using Addresses = std::vector<ir::Word>;

  /// Returns an object file. With `addresses`, it holds none, so another process can link it.
  Result<std::string> compile(const ir::Code& code, Addresses* addresses);
  /// Names all that such an object file depends on: the LLVM IR, the processor, and LLVM's version
  /// and options. It finds the addresses as compile() does, but runs no pass of LLVM's.
  Result<std::string> key(const ir::Code& code, Addresses& addresses);
  Result<Unit> link(const ir::Code& code, const Addresses& addresses, std::string_view object);
  void free(const Unit& unit);
  Result<std::string> listing(const ir::Code& code, Listing form);

private:
  struct State;
  explicit Orc(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

} // namespace guardjit::orc
