// Guards that decode are encoded to bytes which decode to the same guards. A record that unpacks is
// packed to the same record, and no damage to a packed one goes unseen.

#include "fuzz.h"

#include "../../runtime/store/src/record.h"
#include "../guards/sample_guards.h"

namespace guardjit {
namespace {

void try_guards(std::string_view bytes) {
  testing::NamedObjects objects;
  const auto guards = objects.decode(bytes);
  if (!guards)
    return;
  const std::string again = objects.encode(guards.value()).value();
  require(again.size() <= bytes.size(), "they grew");
  require(objects.decode(again).value() == guards.value(), "they changed");
}

void try_record(std::string_view bytes) {
  if (const auto found = store::unpack(bytes); found && found.value())
    require(store::pack(*found.value()).size() <= bytes.size(), "it grew");

  // A fuzzer cannot guess a checksum, so the input also serves as the fields of a record.
  const std::size_t cut = bytes.size() / 2;
  std::string packed = store::pack({"build", bytes.substr(0, cut), "key", bytes.substr(cut)});
  const store::Record record = store::unpack(packed).value().value();
  require(record.label == bytes.substr(0, cut) && record.contents == bytes.substr(cut),
          "it changed");
  const std::uint64_t choice = store::checksum(bytes);
  char& byte = packed[choice % packed.size()];
  byte = char(byte ^ (choice >> 56 | 1));
  const auto damaged = store::unpack(packed);
  require(!damaged || !damaged.value(), "damage went unseen");
}

} // namespace

void try_input(std::string_view text) {
  try_guards(text);
  try_record(text);
}

} // namespace guardjit
