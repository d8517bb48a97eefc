#include "cuda/filters/kernel_file/kernel_filter.hpp"

#include <algorithm>
#include <bit>

#include "cuda/filters/kernel_file/kernel_module.hpp"
#include "cuda/graph/graph_builder.hpp"
#include "cuda/include/cupost/detail/kernel_arguments.h"

namespace cupost::kernel_files {
namespace {

using detail::KernelArguments;

static_assert(sizeof(detail::KernelImage) == sizeof(ImageView) &&
              sizeof KernelArguments::values == sizeof(FrameValues));

/// A parameter's value as the kernel takes it.
Word word_for(const Parameter& parameter, const Filter& filter) {
  // The file may have been saved again since its parameters were read.
  const auto given = filter.values.find(parameter.name);
  const bool fits = given != filter.values.end() && given->second.index() == parameter.default_value.index();
  const Value& value = fits ? given->second : parameter.default_value;
  switch (parameter.kind) {
    case Parameter::Kind::number: return std::bit_cast<Word>(static_cast<float>(std::get<double>(value)));
    case Parameter::Kind::integer: return static_cast<Word>(static_cast<int>(std::get<double>(value)));
    case Parameter::Kind::boolean: return std::get<bool>(value) ? 1 : 0;
    default: break;
  }
  const auto chosen = std::ranges::find(parameter.choices, std::get<std::string>(value));
  return chosen != parameter.choices.end() ? static_cast<Word>(chosen - parameter.choices.begin()) : 0;
}

/// A Launch of parameters.cuh.
Bytes arguments_for(const Declarations& declared, const Filter& filter, Extent size) {
  Bytes bytes = bytes_of_arguments(
      KernelArguments{.width = static_cast<int>(size.width), .height = static_cast<int>(size.height)});
  for (const Parameter& parameter : declared.parameters) {
    std::ranges::copy(bytes_of_arguments(word_for(parameter, filter)), std::back_inserter(bytes));
  }
  bytes.resize(bytes.size() + bytes.size() % alignof(KernelArguments));
  return bytes;
}

}  // namespace

std::vector<Parameter> parameters(const Filter& filter) {
  return read_source(filter.text("file")).declarations.parameters;
}

std::shared_ptr<const Asset> load(const Filter& filter) { return KernelModule::load(filter.text("file")); }

void plan(const Filter& filter, GraphBuilder& builder) {
  const auto kernel = std::static_pointer_cast<const KernelModule>(filter.asset);
  const Declarations& declared = kernel->source().declarations;
  const Extent size = builder.format().size();
  KernelStep step{
      .launch = {kernel, kernel->entries().front(), grid_over(size, kernel->tile()), kernel->block()},
      .entry_for_bytes = kernel->entries().back(),
      .arguments = arguments_for(declared, filter, size),
      .input_at = offsetof(KernelArguments, input),
      .output_at = offsetof(KernelArguments, output),
      .slots = {{Slot::Kind::frame_address, offsetof(KernelArguments, frame)},
                {Slot::Kind::frame_values, offsetof(KernelArguments, values)}}};
  if (declared.reads_previous) {
    // Full floats: with halves, a slow average stops short of its goal. Edited code starts afresh.
    const size_t history = builder.history(formatted("output of {:x}", kernel->source().hash()),
                                           {size.width, 2 * size.height}, PixelFormat::rgba32f);
    step.slots.push_back({Slot::Kind::image, offsetof(KernelArguments, history), history});
  }
  if (const auto& depth = builder.planes()[kDepth];
      declared.reads_depth && depth && depth->pixels == PixelFormat::r32f)
    step.depth_at = offsetof(KernelArguments, depth);
  builder.use(declared.light.value_or(Light::stored));
  builder.add_kernel(std::move(step));
}

}  // namespace cupost::kernel_files
