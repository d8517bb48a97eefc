#include "layer/frames/target.hpp"

#include "common/log.hpp"
#include "cuda/filters/registry.hpp"

namespace cupost {
namespace {

/// The most that a route keeps of an image: the frame, the result, and a copy of that on its way out.
size_t bytes_of_route(const Graph& graph) { return graph.input.byte_size() + 2 * graph.output.byte_size(); }

}  // namespace

Target::Target(FilterContext& context, std::string name, const FrameFormat& format, Extent result_size,
               bool queue_computes)
    : context_(context),
      name_(std::move(name)),
      format_(format),
      result_format_(format.with_size(result_size)),
      queue_computes_(queue_computes) {}

Route& Target::provide_for(const LoadedConfig& loaded, const Graph& graph) {
  reservation_ = loaded.budget->reserve(
      graph.bytes_needed() + bytes_of_route(graph),
      formatted("{}: the chain for a {}x{} image", loaded.origin, format_.width, format_.height));
  Route& route = context_.routes.choose(chain_in(loaded.config), queue_computes_);
  route.start(loaded.config);
  return route;
}

Target::Prepared Target::with_new_values(const LoadedConfig& loaded) {
  const Config& config = loaded.config;
  if (!chain_ || chain_->is_off()) return {};
  const Graph& graph = chain_->graph();
  if (graph.input != format_in(config) || graph.options.fuse != config.fuse) return {};
  std::shared_ptr<const Parameters> parameters = graph.parameters_for(chain_in(config));
  if (!parameters) return {};
  provide_for(loaded, graph);
  return {chain_, std::move(parameters)};
}

Target::Prepared Target::with_new_graph(const LoadedConfig& loaded) {
  const Config& config = loaded.config;
  Graph graph =
      make_graph(chain_in(config), format_in(config), {.fuse = config.fuse, .fit = result_format_.size()});
  for (const std::string& message : graph.skipped) log::warn("{}", message);
  if (graph.passes.empty()) return {};
  for (const Pass& pass : graph.passes) log::debug("{}: pass {}", name_, pass.name);

  Route& route = provide_for(loaded, graph);
  if (route_ != &route) {
    // A chain that still runs on the old resources keeps them.
    context_.deletion.retire(std::exchange(resources_, route.make_resources(source())));
    route_ = &route;
  }
  const bool has_history =
      chain_ && !chain_->is_off() && &chain_->route == &route && chain_->graph().input == graph.input;
  std::shared_ptr<const Parameters> parameters = graph.parameters;
  return {
      context_.deletion.adopt(resources_->prepare(std::move(graph), has_history ? chain_.get() : nullptr)),
      std::move(parameters)};
}

void Target::prepare() noexcept {
  const std::lock_guard preparing(preparing_);
  if (closed_) return;
  try {
    const std::shared_ptr<const LoadedConfig> loaded = context_.config.config();
    reservation_.reset();
    Prepared next = with_new_values(*loaded);
    if (!next.chain) next = with_new_graph(*loaded);
    std::string description = describe(chain_in(loaded->config));
    const std::lock_guard lock(mutex_);
    chain_.swap(next.chain);
    parameters_.swap(next.parameters);
    description_.swap(description);
    problem_.clear();
  } catch (const std::exception& error) {
    if (std::exchange(reservation_, nullptr)) give_back_free_memory();
    const std::lock_guard lock(mutex_);
    const bool goes_on = chain_ && !chain_->is_off();
    if (!goes_on) problem_ = error.what();
    log::error("{}; {}", error.what(), goes_on ? "keeping the last good chain" : "frames pass unfiltered");
  }
}

std::optional<Job> Target::next_job(uint32_t source, bool wanted) {
  using Seconds = std::chrono::duration<double>;
  const Clock::time_point now = Clock::now();
  const std::lock_guard lock(mutex_);
  if (frames_ == 0) first_frame_ = latest_frame_ = now;
  const double interval = Seconds(now - std::exchange(latest_frame_, now)).count();
  // An average over about the last half second.
  mean_interval_ += (interval - mean_interval_) * (frames_ < 2 ? 1 : std::min(1.0, 2 * mean_interval_));
  const auto number = static_cast<uint32_t>(frames_++);

  if (!wanted || !chain_ || chain_->is_off() || !context_.config.is_enabled() ||
      !chain_->route.is_available()) {
    ++context_.counters.frames_passed;
    age_ = 0;
    return std::nullopt;
  }
  ++context_.counters.frames_filtered;
  return Job{
      chain_,
      source,
      {number, age_++, static_cast<float>(Seconds(now - first_frame_).count()), static_cast<float>(interval)},
      parameters_};
}

void Target::end_reservation() {
  const std::lock_guard preparing(preparing_);
  reservation_.reset();
}

void Target::close() {
  const std::lock_guard preparing(preparing_);
  closed_ = true;
  reservation_.reset();
  const std::lock_guard lock(mutex_);
  chain_.reset();
  context_.deletion.retire(std::move(resources_), last_use);
  parameters_.reset();
}

TargetStatus Target::status() const {
  std::unique_lock lock(mutex_);
  const bool is_running = mean_interval_ > 0 && Clock::now() - latest_frame_ < std::chrono::seconds(2);
  TargetStatus status{name_, description_, problem_, frames_, is_running ? 1 / mean_interval_ : 0};
  const std::shared_ptr<PreparedChain> chain = chain_;
  lock.unlock();
  if (chain && chain->is_off()) status.problem = chain->problem();
  if (chain) status.passes = chain->pass_times();
  return status;
}

}  // namespace cupost
