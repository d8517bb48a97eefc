#include "cuda/graph/memory_budget.hpp"

#include <malloc.h>

#include "common/text.hpp"

namespace cupost {

MemoryBudget::Reservation MemoryBudget::reserve(size_t bytes, std::string_view user) {
  constexpr size_t kMebibyte = size_t{1} << 20;
  const auto rounded_up = [](size_t size) { return (size + kMebibyte - 1) / kMebibyte; };
  size_t before = reserved_;
  do {
    if (before + bytes > mebibytes_ * kMebibyte) {
      fail("{} would take {} MiB{}, more than the memory limit of {} MiB; \"{}\" in the config raises it",
           user, rounded_up(bytes),
           before == 0 ? "" : formatted(" beside the {} MiB in use", rounded_up(before)), mebibytes_, kKey);
    }
  } while (!reserved_.compare_exchange_weak(before, before + bytes));
  return {this, [budget = shared_from_this(), bytes](const void* /*unused*/) { budget->reserved_ -= bytes; }};
}

void give_back_free_memory() { malloc_trim(0); }

}  // namespace cupost
