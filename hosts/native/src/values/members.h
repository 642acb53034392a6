#pragma once

#include <guardjit/native/var.h>

namespace guardjit::native {

// The methods of the built-in types.
const Class::Members& tensor_members();
const Class::Members& random_members();

} // namespace guardjit::native
