#include "layer/routes/route.hpp"

#include "common/log.hpp"

namespace cupost {

std::unique_ptr<PlaneBuffer> PlaneBuffer::make(RouteContext& context, const Graph& graph, MemoryKind kind) {
  const size_t bytes = graph.plane_bytes();
  return bytes != 0 ? std::make_unique<PlaneBuffer>(context, bytes, kind) : nullptr;
}

void PreparedChain::switch_off(std::string_view reason, Diagnosis diagnosis) {
  const std::lock_guard lock(mutex_);
  const bool is_surer = diagnosis == Diagnosis::certain && diagnosis_ == Diagnosis::provisional;
  if (off_.exchange(true) && !is_surer) return;
  diagnosis_ = diagnosis;
  problem_ = reason;
  // Faults on the GPU come without a place, so the message names all the user's code in the chain.
  std::vector<std::string> suspects = graph().externals();
  std::erase_if(suspects, [&](const std::string& name) { return problem_.find(name) != std::string::npos; });
  if (!suspects.empty() && suspects.size() == graph().externals().size()) {
    problem_ += formatted(" (the chain runs {})", joined(suspects, " and "));
  }
  log::error("{}; frames pass unfiltered", problem_);
}

std::string PreparedChain::problem() const {
  const std::lock_guard lock(mutex_);
  return problem_;
}

}  // namespace cupost
