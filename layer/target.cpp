#include "layer/target.hpp"

#include "common/log.hpp"
#include "cuda/filters/registry.hpp"
#include "layer/device.hpp"
#include "layer/process.hpp"

namespace cupost {
namespace {

/// The most pictures that a route keeps of an image: the frame, the result, and a copy for a read-back.
constexpr size_t kPicturesOfRoute = 3;

}  // namespace

Target::Target(Device& device, std::string name, const FrameFormat& format)
    : device_(device), name_(std::move(name)), format_(format) {}

void Target::provide_for(const LoadedConfig& loaded, const Graph& graph) {
  reservation_ = loaded.budget->reserve(
      graph.bytes_needed() + kPicturesOfRoute * format_.byte_size(),
      formatted("{}: the chain for a {}x{} image", loaded.origin, format_.width, format_.height));
  device_.route->start();
  device_.route->preload(loaded.config);
}

std::shared_ptr<const Parameters> Target::parameters_for(const Config& config) const {
  if (!program_ || program_->is_off()) return nullptr;
  const Graph& graph = program_->graph();
  if (graph.input != format_in(config) || graph.options.fuse != config.fuse) return nullptr;
  return graph.parameters_for(chain_of(config));
}

std::shared_ptr<Program> Target::make_program(const LoadedConfig& loaded) {
  const Config& config = loaded.config;
  Graph graph = make_graph(chain_of(config), format_in(config), {.fuse = config.fuse, .fit = format_.size()});
  for (const std::string& message : graph.skipped) log::warn("{}", message);
  if (graph.passes.empty()) return nullptr;
  for (const Pass& pass : graph.passes) log::debug("{}: pass {}", name_, pass.name);
  provide_for(loaded, graph);
  if (!canvas_) canvas_ = make_canvas();
  const bool has_history = program_ && !program_->is_off() && program_->graph().input == graph.input;
  return device_.reaper->adopt(canvas_->prepare(std::move(graph), has_history ? program_.get() : nullptr));
}

void Target::prepare() noexcept {
  const std::lock_guard preparing(preparing_);
  if (closed_) return;
  try {
    const std::shared_ptr<const LoadedConfig> loaded = device_.instance.config();
    reservation_.reset();
    std::shared_ptr<const Parameters> parameters = parameters_for(loaded->config);
    std::shared_ptr<Program> program = parameters ? program_ : make_program(*loaded);
    if (parameters) {
      provide_for(*loaded, program->graph());
    } else if (program) {
      parameters = program->graph().parameters;
    }
    std::string chain = describe(chain_of(loaded->config));
    const std::lock_guard lock(mutex_);
    program_.swap(program);
    parameters_.swap(parameters);
    chain_.swap(chain);
    problem_.clear();
  } catch (const std::exception& error) {
    if (std::exchange(reservation_, nullptr)) give_back_free_memory();
    const std::lock_guard lock(mutex_);
    const bool goes_on = program_ && !program_->is_off();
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

  if (!wanted || !program_ || program_->is_off() || !Process::get().is_enabled(device_.instance) ||
      !device_.route->is_available()) {
    ++device_.counters.frames_passed;
    age_ = 0;
    return std::nullopt;
  }
  ++device_.counters.frames_filtered;
  return Job{
      program_,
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
  program_.reset();
  device_.reaper->retire(std::move(canvas_), last_use);
}

TargetStatus Target::status() const {
  std::unique_lock lock(mutex_);
  const bool is_running = mean_interval_ > 0 && Clock::now() - latest_frame_ < std::chrono::seconds(2);
  TargetStatus status{name_, chain_, problem_, frames_, is_running ? 1 / mean_interval_ : 0};
  const std::shared_ptr<Program> program = program_;
  lock.unlock();
  if (program && program->is_off()) status.problem = program->problem();
  if (program) status.passes = program->pass_times();
  return status;
}

}  // namespace cupost
