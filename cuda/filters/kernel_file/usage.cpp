#include "cuda/filters/kernel_file/usage.hpp"

#include <algorithm>
#include <charconv>

#include "common/text.hpp"

namespace cupost::kernel_files {
namespace {

/// What follows the first `start`, up to the next `end`. Empty without a `start`.
std::string_view between(std::string_view text, std::string_view start, std::string_view end) {
  const size_t found = text.find(start);
  if (found == std::string_view::npos) return {};
  text.remove_prefix(found + start.size());
  return text.substr(0, text.find(end));
}

/// 0 if the text does not start with one.
unsigned leading_number(std::string_view text) {
  unsigned number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// Each quarter of a multiprocessor has 16,384 registers, which a warp gets in steps of 8 a thread.
unsigned threads_that_fit(unsigned registers) { return 16384 / ((registers + 7) / 8 * 8 * 32) * 4 * 32; }

}  // namespace

Usage read_usage(std::string_view log, std::string_view ptx, const std::vector<std::string>& entries) {
  Usage usage;
  for (const std::string& entry : entries) {
    // Such as "43 registers, used 1 barriers, 24576 bytes smem".
    const std::string_view used =
        between(between(log, formatted("entry function '{}'", entry), "entry function"), ": Used ", "\n");
    if (leading_number(used) == 0) fail("the compiler does not say how many registers {} takes", entry);
    usage.most_threads = std::min(usage.most_threads, threads_that_fit(leading_number(used)));
    if (const size_t end = used.find(" bytes smem"); end != std::string_view::npos) {
      usage.shared_bytes =
          std::max(usage.shared_bytes, leading_number(used.substr(used.rfind(' ', end - 1) + 1)));
    }
    const unsigned bound =
        leading_number(between(between(ptx, formatted(".entry {}(", entry), "{"), ".maxntid ", "\n"));
    if (bound != 0) usage.most_threads = std::min(usage.most_threads, bound);
  }
  return usage;
}

}  // namespace cupost::kernel_files
