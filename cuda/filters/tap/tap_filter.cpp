#include "cuda/filters/tap/tap_filter.hpp"

#include <set>

#include "common/text.hpp"
#include "cuda/filters/tap/server.hpp"
#include "cuda/filters/tap/writer.hpp"
#include "cuda/graph/graph_builder.hpp"

namespace cupost::tap {
namespace {

constexpr size_t kLongestName = 64;

class Tap final : public StreamStep {
 public:
  explicit Tap(const Filter& filter)
      : settings_{.name = filter.text("name"),
                  .every = filter.text("mode") == "every",
                  .timeout = std::chrono::milliseconds(filter.integer("timeout_ms")),
                  .buffers = static_cast<uint32_t>(filter.integer("buffers"))} {
    if (filter.text("dtype") == "float16") settings_.dtype = Dtype::float16;
    if (filter.text("dtype") == "float32") settings_.dtype = Dtype::float32;
  }

  std::string description() const override { return "tap " + settings_.name; }
  bool is_user_code() const override { return false; }
  bool writes() const override { return false; }

  bool is_like(const StreamStep& other) const override {
    const auto* const tap = dynamic_cast<const Tap*>(&other);
    return tap != nullptr && tap->settings_ == settings_;
  }

  size_t bytes_needed(const FrameFormat& format) const override {
    // A GPU gives shareable memory in such steps.
    constexpr size_t kStep = size_t{2} << 20;
    return (buffer_stride(settings_, format) * settings_.buffers + kStep - 1) / kStep * kStep;
  }

  std::unique_ptr<StepInstance> start(
      const FrameFormat& format,
      [[maybe_unused]] const std::shared_ptr<gpu::Context>& context) const override {
#if CUPOST_HAS_CUDA
    if (context) return start_gpu_writer(settings_, format, context);
#endif
    return start_host_writer(settings_, format);
  }

 private:
  Settings settings_;
};

std::set<std::string> names_of_waiting_taps(const Chain& chain) {
  std::set<std::string> names;
  for (const Filter& filter : chain) {
    if (filter.enabled && filter.type->name == "tap" && filter.text("mode") == "every")
      names.insert(filter.text("name"));
  }
  return names;
}

}  // namespace

std::shared_ptr<const Asset> load(const Filter& filter) {
  const std::string& name = filter.text("name");
  if (name.empty() || name.size() > kLongestName || name.find('\0') != std::string::npos) {
    fail("a tap's name has 1 to {} bytes, none of them zero", kLongestName);
  }
  return nullptr;
}

void plan(const Filter& filter, GraphBuilder& builder) {
  builder.add_stream_step(std::make_shared<Tap>(filter));
}

void end_obsolete_waits(const Chain& before, const Chain& after) {
  const std::set<std::string> staying = names_of_waiting_taps(after);
  for (const std::string& name : names_of_waiting_taps(before)) {
    if (!staying.contains(name)) dismiss_rings(name);
  }
}

}  // namespace cupost::tap
