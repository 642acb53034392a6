#pragma once

#include <guardjit/ir/code.h>

// The commonest case of each reader, in check IR, which native code runs in place of a call. Each
// must give just what its reader would, and exits wherever it cannot tell.

namespace guardjit::python::shortcuts {

/// Of an object and a Query.
ir::Shortcut attribute, lacks_attribute, type_of, stored_item, instance_dict;
/// Of an object and a Query. The first two are for a dict that has keys of its own.
ir::Shortcut dict_item, dict_lacks, dict_key_at, dict_value_at;
/// Of an object and a Query whose position is the offset of a field in a function.
ir::Shortcut function_field;
/// Of a dict and a Query that is made for that dict alone.
ir::Shortcut still_lacks;
/// Of an instance's dict and a Query.
ir::Shortcut shared_item, shared_lacks;
/// Of an object, its names, and the SharedKeys that lack them.
ir::Shortcut lacks_own;
/// Of one object.
ir::Shortcut dict_size, is_word, int_value, float_value;
/// Of two.
ir::Shortcut equals;

} // namespace guardjit::python::shortcuts
