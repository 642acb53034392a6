#pragma once

#include <guardjit/guard.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

// Guards as bytes that hold no address, so that another process can read them.

namespace guardjit {

/// Gives bytes from which another process can find or make the object. If there are none, it throws
/// Error. It is called once for each object.
using EncodeObject = std::function<std::string(const Constant& object)>;
/// Gives the object for those bytes, or throws Error.
using DecodeObject = std::function<Constant(std::string_view bytes)>;

/// Keeps the guards' order, sources and predicates, and leaves out their stacks and locations.
/// An error names the first guard with a host object that cannot be encoded.
Result<std::string> encode(std::span<const Guard> guards, const EncodeObject& encode_object = {});

/// Refuses bytes of another version, and any that encode() cannot have written. It takes time and
/// memory in proportion to their size.
Result<std::vector<Guard>> decode(std::string_view bytes, const DecodeObject& decode_object = {});

} // namespace guardjit
