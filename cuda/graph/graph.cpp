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

bool has_same_structure(const Graph& one, const Graph& other) {
  return one.images == other.images && one.shared_tables == other.shared_tables &&
         one.skipped == other.skipped && one.parameters->tables.size() == other.parameters->tables.size() &&
         std::ranges::equal(one.passes, other.passes, is_same_pass);
}

}  // namespace

std::shared_ptr<const Parameters> Graph::parameters_for(const Chain& chain) const {
  const Graph other = GraphBuilder::build(*library, chain, input, options);
  return has_same_structure(*this, other) ? other.parameters : nullptr;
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
  size_t bytes = transient_bytes + 2 * parameters->tables.size();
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
