// libFuzzer's entry points. One program holds all targets: --target=NAME chooses.

#include <cstdio>
#include <cstdlib>
#include <string>

#include "storage/sqlite/database.h"
#include "tests/fuzz/mutate_database.h"
#include "tests/fuzz/targets.h"

namespace {

const warpsight::fuzz::Target* chosen = nullptr;

std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (const auto& target : warpsight::fuzz::targets()) {
    for (const char* argument : std::span(*argv, static_cast<std::size_t>(*argc))) {
      if (argument == "--target=" + std::string(target.name)) chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  std::fputs("Give --target=NAME, with a name from tests/fuzz/targets.cpp.\n", stderr);
  std::exit(2);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->run(as_text(data, size));
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                    unsigned seed) {
  if (warpsight::sqlite::has_sqlite_header(as_text(data, size)) && seed % 8 != 0) {
    if (const auto changed = warpsight::fuzz::mutate_database({data, max_size}, size, seed))
      return *changed;
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
}
