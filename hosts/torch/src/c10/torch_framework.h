#pragma once

#include "lowering/examples.h"

namespace guardjit::python {

/// The step to a tensor's `grad`, as a Source::method().
inline constexpr auto kGradMethod = Method::FirstOfFramework;
/// The step to what a tensor's `untyped_storage()` returns.
inline constexpr auto kStorageMethod = Method(std::uint16_t(kGradMethod) + 1);

/// Teaches the readers about tensors, devices and `__torch_function__`.
void install_torch_framework();

} // namespace guardjit::python
