// The inline route: the graph's kernels, recorded into the queue's own command buffer with
// VK_NVX_binary_import. There is no CUDA context, and so no switch.
#include "cuda/filters/registry.hpp"
#include "layer/routes/completion.hpp"
#include "layer/routes/inline_executor.hpp"
#include "layer/routes/routes.hpp"

namespace cupost {
namespace {

class InlineRoute final : public Route {
 public:
  explicit InlineRoute(RouteContext& context) : Route(RouteName::in_line), context(context) {}

  void start(const Config& /*config*/) override { cache.module(built_in_kernels()); }
  std::shared_ptr<TargetResources> make_resources(const TargetSource& source) override;

  RouteContext& context;
  InlineCache cache{context.vulkan};
};

struct InlineResources final : TargetResources {
  InlineResources(InlineRoute& route, const TargetSource& source)
      : route(route),
        result(route.context.vulkan, source.result_format(), MemoryKind::addressable,
               source.kind == TargetSource::Kind::images ? &route.context.composer : nullptr),
        scenes(source.scenes) {
    if (source.kind == TargetSource::Kind::mirror)
      input.emplace(route.context.vulkan, source.format.byte_size(), MemoryKind::addressable);
  }

  std::unique_ptr<PreparedChain> prepare(Graph graph, const PreparedChain* predecessor) override;

  InlineRoute& route;
  const ResultBuffer result;
  const Scenes scenes;
  std::optional<Buffer> input;  ///< of a mirror
};

class InlineChain final : public PreparedChain {
 public:
  InlineChain(std::shared_ptr<InlineResources> resources, Graph graph, const InlineChain* predecessor)
      : PreparedChain(resources->route, {{resources->input ? resources->input->get() : VK_NULL_HANDLE},
                                         resources->result.rows()}),
        resources_(std::move(resources)),
        planes_(PlaneBuffer::make(resources_->route.context, graph, MemoryKind::addressable)),
        executor_(resources_->route.cache, std::move(graph),
                  predecessor != nullptr ? &predecessor->executor_ : nullptr) {}

  const Graph& graph() const override { return executor_.graph(); }
  std::vector<PassTime> pass_times() override { return executor_.pass_times(); }
  const PlaneBuffer* planes() const override { return planes_.get(); }

  void record(Submission& submission, const Job& job, const ImagePair& pair, uint32_t split) override {
    const ImageView source{pair.source.surface, 0, graph().input.pixels};
    if (pair.destination.view && pair.destination.image != pair.source.image && split == 0) {
      return record_passes(submission, job, source, {pair.destination.surface, 0, graph().output.pixels});
    }
    resources_->result.record_complete(submission.after());
    record_passes(submission, job, source, result_rows());
    resources_->result.record_composition(submission.after(), pair, split);
  }

  void record_on_mirror(Submission& submission, const Job& job) override {
    const FrameFormat& format = graph().input;
    record_passes(submission, job, {resources_->input->address(), format.pitch(), format.pixels},
                  result_rows());
  }

  void submitted() override { executor_.submitted(last_use); }

 private:
  ImageView result_rows() const { return resources_->result.view(resources_->result.buffer().address()); }

  void record_passes(Submission& submission, const Job& job, const ImageView& source,
                     const ImageView& target) {
    const Address scene = graph().reads_scene() ? resources_->scenes.at(job.source)->buffer.address() : 0;
    executor_.record(submission.after(), submission.end(),
                     {source, target, 0, planes_ ? planes_->buffer.address() : 0, scene}, job.values,
                     *job.parameters);
  }

  std::shared_ptr<InlineResources> resources_;
  std::unique_ptr<PlaneBuffer> planes_;
  InlineExecutor executor_;
};

std::unique_ptr<PreparedChain> InlineResources::prepare(Graph graph, const PreparedChain* predecessor) {
  return std::make_unique<InlineChain>(std::static_pointer_cast<InlineResources>(shared_from_this()),
                                       std::move(graph), static_cast<const InlineChain*>(predecessor));
}

std::shared_ptr<TargetResources> InlineRoute::make_resources(const TargetSource& source) {
  return std::make_shared<InlineResources>(*this, source);
}

}  // namespace

std::unique_ptr<Route> make_inline_route(RouteContext& context) {
  return std::make_unique<InlineRoute>(context);
}

}  // namespace cupost
