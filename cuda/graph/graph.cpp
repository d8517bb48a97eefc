#include "cuda/graph/graph.hpp"

#include <algorithm>

#include "cuda/graph/graph_builder.hpp"

namespace cupost {
namespace {

bool is_same_pass(const Pass& one, const Pass& other) {
  const bool has_same_step = one.step && other.step ? one.step->is_like(*other.step) : one.step == other.step;
  return has_same_step && one.name == other.name && one.slots == other.slots && one.launch == other.launch &&
         one.step_format == other.step_format;
}

}  // namespace

bool Graph::has_structure_of(const Graph& other) const {
  return images == other.images && shared_tables == other.shared_tables && skipped == other.skipped &&
         parameters->tables.size() == other.parameters->tables.size() &&
         std::ranges::equal(passes, other.passes, is_same_pass);
}

std::shared_ptr<const Parameters> Graph::parameters_for(const Chain& chain) const {
  const Graph other = GraphBuilder::build(*library, chain, input, options);
  return has_structure_of(other) ? other.parameters : nullptr;
}

size_t plane_offset(const PerPlane<std::optional<Plane>>& planes, Extent size, size_t kind) {
  size_t offset = 0;
  for (const std::optional<Plane>& plane : std::span(planes).first(kind)) {
    if (plane) offset += FrameFormat{size.width, size.height, plane->pixels}.byte_size();
  }
  return offset;
}

bool Graph::reads_plane(size_t kind) const {
  if (!options.planes[kind]) return false;
  const size_t offset = plane_offset(options.planes, input.size(), kind);
  return std::ranges::any_of(passes, [&](const Pass& pass) {
    return std::ranges::any_of(pass.slots, [&](const Slot& slot) {
      return slot.names_image() && slot.index != kInput && slot.index != first_picture &&
             images[slot.index].lifetime == Lifetime::input && images[slot.index].offset == offset;
    });
  });
}

size_t Graph::plane_bytes() const {
  if (!reads_plane(kDepth) && !reads_plane(kLabels)) return 0;
  return plane_offset(options.planes, input.size(), options.planes.size());
}

bool Graph::needs_stream() const {
  return std::ranges::any_of(passes, [](const Pass& pass) { return pass.step != nullptr; });
}

bool Graph::has_user_code() const {
  return std::ranges::any_of(passes, [](const Pass& pass) {
    return pass.step ? pass.step->is_user_code() : pass.launch.module->is_user_code();
  });
}

std::vector<std::string> Graph::externals() const {
  std::vector<std::string> descriptions;
  for (const Pass& pass : passes) {
    if (pass.step) {
      descriptions.push_back(pass.step->description());
    } else if (pass.launch.module->is_user_code()) {
      descriptions.push_back(pass.launch.module->description());
    }
  }
  return descriptions;
}

size_t Graph::bytes_needed() const {
  // The tables lie in the Parameters, and again where the passes run.
  size_t bytes = transient_bytes + 2 * parameters->tables.size() + plane_bytes();
  for (const GraphImage& image : images) {
    if (image.lifetime == Lifetime::history) bytes += image.format.byte_size();
  }
  for (const Bytes& arguments : parameters->arguments) bytes += sizeof(Pass) + arguments.size();
  for (const Pass& pass : passes) {
    if (pass.step) bytes += pass.step->bytes_needed(pass.step_format);
  }
  return bytes;
}

}  // namespace cupost
