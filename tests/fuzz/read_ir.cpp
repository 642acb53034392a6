// Reads check IR from a file, for test_limits.py: no command does.

#include <guardjit/ir/text.h>

#include <filesystem>
#include <fstream>
#include <iostream>

int main(int, char** argv) {
  std::string text(std::filesystem::file_size(argv[1]), '\0');
  std::ifstream(argv[1], std::ios::binary).read(text.data(), std::ssize(text));
  const auto program = guardjit::ir::parse(text, argv[1]);
  if (!program)
    std::cerr << program.error().what() << '\n';
  return program ? 0 : 2;
}
