// The inline route: the graph's kernels, recorded into the queue's own command buffer with
// VK_NVX_binary_import. There is no CUDA context, and so no switch.
#include "cuda/filters/registry.hpp"
#include "layer/routes/inline_executor.hpp"
#include "layer/routes/round.hpp"

namespace cupost {
namespace {

class InlineRoute final : public Route {
 public:
  explicit InlineRoute(const VulkanDevice& device) : Route(device), device(device) {}

  RouteName name() const override { return RouteName::in_line; }

  Picture make_picture(VkImage image, PixelFormat pixels, bool concurrent, bool storage) override {
    Picture picture = Route::make_picture(image, pixels, concurrent, storage);
    if (!storage) return picture;
    const VkImageViewHandleInfoNVX info{VK_STRUCTURE_TYPE_IMAGE_VIEW_HANDLE_INFO_NVX, nullptr,
                                        picture.view.get(), VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    picture.surface = device.GetImageViewHandleNVX(device.handle, &info);
    return picture;
  }

  void start() override { resources.module(built_in_kernels()); }

  std::shared_ptr<Canvas> make_canvas(const FrameFormat& format,
                                      std::vector<std::shared_ptr<const BoundImage>> images) override;

  const VulkanDevice& device;
  InlineResources resources{device};
};

class InlineCanvas final : public Canvas {
 public:
  InlineCanvas(InlineRoute& route, const FrameFormat& format)
      : route(route),
        buffer(route.device, CanvasHeader::kSize + format.byte_size(), MemoryKind::addressable),
        described(route.composer().describe(buffer)) {}

  std::unique_ptr<Program> prepare(Graph graph, const Program* predecessor) override;
  Rows mirror() const override { return {}; }

  InlineRoute& route;
  const Buffer buffer;
  const DescriptorSet described;
};

class InlineProgram final : public Program {
 public:
  InlineProgram(std::shared_ptr<InlineCanvas> canvas, Graph graph, const InlineProgram* predecessor)
      : canvas_(std::move(canvas)),
        executor_(canvas_->route.resources, std::move(graph),
                  predecessor != nullptr ? &predecessor->executor_ : nullptr) {}

  const Graph& graph() const override { return executor_.graph(); }
  std::vector<PassTime> pass_times() override { return executor_.pass_times(); }

  void record(Round& round, const Job& job, const ImagePair& pair, uint32_t split) override {
    Commands& commands = round.before();
    const FrameFormat& format = graph().input;
    const Buffer& buffer = canvas_->buffer;
    const bool direct = pair.destination.view && split == 0;
    if (!direct) {
      const CanvasHeader header{job.values, ticket, ticket};
      commands.device().CmdUpdateBuffer(commands.next(), buffer.get(), 0, sizeof header, &header);
    }
    const ImageView target =
        direct ? ImageView{pair.destination.surface, 0, format.pixels}
               : ImageView{buffer.address() + CanvasHeader::kSize, format.pitch(), format.pixels};
    executor_.record(commands, round.end(), {pair.source.surface, 0, format.pixels}, target, job.values,
                     *job.parameters);
    if (!direct) canvas_->route.composer().record_result(commands, pair, format, canvas_->described, split);
  }

  void submitted() override { executor_.submitted(last_use); }

  void record_in_place(Round& /*round*/, const Job& /*job*/) override {
    fail("the inline route has no mirrors");
  }

 private:
  std::shared_ptr<InlineCanvas> canvas_;
  InlineExecutor executor_;
};

std::unique_ptr<Program> InlineCanvas::prepare(Graph graph, const Program* predecessor) {
  return std::make_unique<InlineProgram>(std::static_pointer_cast<InlineCanvas>(shared_from_this()),
                                         std::move(graph), static_cast<const InlineProgram*>(predecessor));
}

std::shared_ptr<Canvas> InlineRoute::make_canvas(const FrameFormat& format,
                                                 std::vector<std::shared_ptr<const BoundImage>> images) {
  if (images.empty()) fail("offscreen images need the interop or the cpu route");
  return std::make_shared<InlineCanvas>(*this, format);
}

}  // namespace

std::unique_ptr<Route> make_inline_route(const VulkanDevice& device) {
  return std::make_unique<InlineRoute>(device);
}

}  // namespace cupost
