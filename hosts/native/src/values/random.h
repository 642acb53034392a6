#pragma once

#include <guardjit/native/value.h>

#include <random>

namespace guardjit::native {

std::mt19937_64& engine_of(const Value& random);

} // namespace guardjit::native
