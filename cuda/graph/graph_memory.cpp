#include "cuda/graph/graph_memory.hpp"

#include <algorithm>
#include <cstring>

namespace cupost {

GraphMemory::GraphMemory(const Graph& graph, const GraphMemory* predecessor, const Allocate& allocate,
                         const Upload& upload)
    : graph_(graph), images_(graph.images.size()) {
  const size_t table_bytes = graph.parameters->tables.size();
  if (table_bytes + graph.transient_bytes != 0) {
    tables_ = allocations_.emplace_back(allocate(table_bytes + graph.transient_bytes))->address;
  }
  for (size_t i = 0; i < graph.images.size(); ++i) {
    const GraphImage& image = graph.images[i];
    if (image.lifetime == Lifetime::transient) images_[i] = tables_ + table_bytes + image.offset;
    if (image.lifetime == Lifetime::history) images_[i] = add_history(i, predecessor, allocate);
  }
  for (const auto& table : graph.shared_tables) shared_tables_.push_back(upload(table));
  for (const Bytes& arguments : graph.parameters->arguments) {
    arguments_.resize(std::max(arguments_.size(), arguments.size()));
  }
}

Address GraphMemory::add_history(size_t image, const GraphMemory* predecessor, const Allocate& allocate) {
  const auto uses_it = [image](const Pass& pass) {
    return std::ranges::any_of(
        pass.slots, [image](const Slot& slot) { return slot.names_image() && slot.index == image; });
  };
  History history{graph_.images[image], nullptr,
                  static_cast<size_t>(std::ranges::find_if(graph_.passes, uses_it) - graph_.passes.begin())};
  if (predecessor != nullptr) {
    const auto same = std::ranges::find(predecessor->history_, history.image, &History::image);
    if (same != predecessor->history_.end()) history.allocation = same->allocation;
  }
  if (!history.allocation) history.allocation = allocate(history.image.format.byte_size());
  history_.push_back(history);
  return allocations_.emplace_back(history.allocation)->address;
}

void GraphMemory::mark_used() {
  if (!is_new_) return;
  is_new_ = false;
  for (const auto& allocation : allocations_) allocation->is_new = false;
}

bool GraphMemory::starts_history(size_t pass) const {
  return is_new_ && std::ranges::any_of(history_, [pass](const History& history) {
           return history.first_pass == pass && history.allocation->is_new;
         });
}

ImageView GraphMemory::view_of(size_t image, const Binding& binding) const {
  if (image == Graph::kInput) return binding.source;
  if (image == Graph::kOutput) return binding.target;
  const FrameFormat& format = graph_.images[image].format;
  if (image == graph_.first_picture) return {binding.scene, format.pitch(), format.pixels};
  if (graph_.images[image].lifetime == Lifetime::input)
    return {binding.planes + graph_.images[image].offset, format.pitch(), format.pixels};
  return {images_[image], format.pitch(), format.pixels};
}

std::span<std::byte> GraphMemory::arguments(size_t pass, const Parameters& parameters, const Binding& binding,
                                            const FrameValues* values) {
  FrameValues own_values = values != nullptr ? *values : FrameValues{};
  Address frame = binding.frame;
  if (values != nullptr && starts_history(pass)) {
    own_values.age = 0;
    frame = 0;
  }

  const Bytes& unfilled = parameters.arguments[pass];
  std::ranges::copy(unfilled, arguments_.begin());
  for (const Slot& slot : graph_.passes[pass].slots) {
    const auto put = [&](const auto& value) { std::memcpy(&arguments_[slot.at], &value, sizeof value); };
    switch (slot.kind) {
      case Slot::Kind::image: put(view_of(slot.index, binding)); break;
      case Slot::Kind::image_address: put(images_[slot.index]); break;
      case Slot::Kind::table: put(Address{tables_ + slot.index}); break;
      case Slot::Kind::shared_table: put(shared_tables_[slot.index]); break;
      case Slot::Kind::frame_address: put(frame); break;
      case Slot::Kind::frame_values: put(own_values); break;
    }
  }
  return {arguments_.data(), unfilled.size()};
}

}  // namespace cupost
