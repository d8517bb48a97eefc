#include "cuda/graph/transient_memory.hpp"

#include <algorithm>

namespace cupost {
namespace {

struct Use {
  GraphImage* image;
  size_t first_pass, last_pass;

  size_t size() const { return image->format.byte_size(); }
  bool overlaps(const Use& other) const {
    return first_pass <= other.last_pass && other.first_pass <= last_pass;
  }
};

std::vector<Use> transient_uses(Graph& graph) {
  std::vector<Use> uses;
  for (size_t pass = 0; pass < graph.passes.size(); ++pass) {
    for (const Slot& slot : graph.passes[pass].slots) {
      if (!slot.names_image() || graph.images[slot.index].lifetime != Lifetime::transient) continue;
      GraphImage* const image = &graph.images[slot.index];
      const auto known = std::ranges::find(uses, image, &Use::image);
      if (known == uses.end()) {
        uses.push_back({image, pass, pass});
      } else {
        known->last_pass = pass;
      }
    }
  }
  return uses;
}

}  // namespace

// From the largest image to the smallest, each goes into the lowest gap that is free for its time.
void place_transient_images(Graph& graph) {
  std::vector<Use> uses = transient_uses(graph);
  std::ranges::stable_sort(uses, std::greater(), &Use::size);
  std::multimap<size_t, const Use*> placed;  // by offset
  for (const Use& use : uses) {
    size_t offset = 0;
    for (const auto& [start, other] : placed) {
      if (use.overlaps(*other) && start < offset + use.size())
        offset = std::max(offset, start + other->size());
    }
    use.image->offset = offset;
    placed.emplace(offset, &use);
    graph.transient_bytes = std::max(graph.transient_bytes, offset + use.size());
  }
}

}  // namespace cupost
