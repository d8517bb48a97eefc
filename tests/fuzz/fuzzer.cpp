// libFuzzer's entry points, for the target that CUPOST_FUZZ_TARGET names. tools/fuzz builds and runs them.
#include <cstdint>
#include <cstdlib>

#include "common/files.hpp"
#include "common/text.hpp"
#include "tests/fuzz/targets.hpp"

namespace {
const cupost::fuzz::Target* chosen = nullptr;
}

/// Writes the seeds into the folder `corpus`. Without a target's name, prints them all and ends.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  using namespace cupost;
  std::string names;
  for (const fuzz::Target& target : fuzz::targets()) {
    if (target.name == environment("CUPOST_FUZZ_TARGET")) chosen = &target;
    names += formatted("{}\n", target.name);
  }
  if (chosen == nullptr) {
    write_all(1, names);
    std::_Exit(environment("CUPOST_FUZZ_TARGET").empty() ? 0 : 2);
  }
  for (size_t index = 0; index < chosen->seeds.size(); ++index) {
    write_file_atomically(formatted("corpus/seed-{}", index), chosen->seeds[index]);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  chosen->run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
