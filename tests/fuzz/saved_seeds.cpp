// Prints the seeds of fuzz_saved in hexadecimal, one a line.

#include "../../runtime/store/src/record.h"
#include "../guards/sample_guards.h"

#include <cstdio>

int main() {
  using namespace guardjit;
  const auto print = [](std::string_view bytes) {
    for (const unsigned char byte : bytes)
      std::printf("%02x", byte);
    std::puts("");
  };
  testing::NamedObjects objects;
  const std::vector<Guard> guards = testing::sample_guards(objects);
  for (const Guard& guard : guards)
    print(objects.encode({&guard, 1}).value());
  print(objects.encode(guards).value());
  print(store::pack({"build", "label", "key", "contents"}));
}
