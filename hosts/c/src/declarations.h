#pragma once

#include <guardjit/c.h>
#include <guardjit/dispatch/references.h>

// Aspects and functions must outlive all code, and a C caller's may be on its stack. So each
// distinct one is copied once, and kept for the life of the process.

namespace guardjit::c {

Reference::Show declare(gj_show* show);
/// Null for null.
const ir::Aspect* declare(const gj_aspect* aspect);
/// It takes three operands.
const ir::HostFunction& declare(const gj_function& function);

} // namespace guardjit::c
