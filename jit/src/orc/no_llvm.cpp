// A build without LLVM has this file in place of the code generator and ORC. The engine is never
// enabled there, so only a request for a listing gets as far as create().

#include "orc.h"

namespace guardjit::orc {
namespace {

Error no_llvm() { return Error("this guardjit was built without LLVM"); }

} // namespace

bool has_llvm() { return false; }

struct Orc::State {};

Orc::Orc(Orc&&) noexcept = default;
Orc::~Orc() = default;

Result<Orc> Orc::create() { return no_llvm(); }
Result<std::string> Orc::compile(const ir::Code&, Addresses*) { return no_llvm(); }
Result<std::string> Orc::key(const ir::Code&, Addresses&) { return no_llvm(); }
Result<Orc::Unit> Orc::link(const ir::Code&, const Addresses&, std::string_view) {
  return no_llvm();
}
void Orc::free(const Unit&) {}
Result<std::string> Orc::listing(const ir::Code&, Listing) { return no_llvm(); }

} // namespace guardjit::orc
