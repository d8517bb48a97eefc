#include "layer/routes/routes.hpp"

namespace cupost {

Routes::Routes(const VulkanDevice& vulkan, RouteSet set) : context{vulkan}, set_(set) {
  if (set.cpu) off_queue_ = make_cpu_route(context, host_signals_);
#if CUPOST_HAS_CUDA
  if (set.interop) off_queue_ = make_interop_route(context);
  if (set.in_line) on_queue_ = make_inline_route(context);
#endif
  in_use_ = on_queue_ ? on_queue_.get() : off_queue_.get();
}

Route& Routes::choose(const Chain& chain, bool queue_computes) {
  const bool is_built_in = !needs_stream(chain) && !has_user_code(chain);
  Route* const route =
      on_queue_ && queue_computes && (is_built_in || !off_queue_) ? on_queue_.get() : off_queue_.get();
  if (route == nullptr) fail("the inline route needs a queue that can compute; use the interop route");
  in_use_ = route;
  return *route;
}

const char* Routes::name_in_use() const {
  const Route* const route = in_use_;
  return route ? to_string(route->name) : "none";
}

MemoryKind Routes::buffer_memory() const {
  if (set_.interop) return set_.in_line ? MemoryKind::exportable_and_addressable : MemoryKind::exportable;
  return set_.in_line ? MemoryKind::addressable : MemoryKind::host;
}

ImageAccess Routes::access(VkImage image, PixelFormat pixels, bool concurrent, bool storage) {
  if (!storage) return {image, concurrent};
  ImageAccess access{image, concurrent, context.composer.make_view(image, pixels)};
  const VkImageViewHandleInfoNVX info{VK_STRUCTURE_TYPE_IMAGE_VIEW_HANDLE_INFO_NVX, nullptr,
                                      access.view.get(), VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
  if (on_queue_) access.surface = context.vulkan.GetImageViewHandleNVX(context.vulkan.handle, &info);
  return access;
}

bool Routes::finish(Route::Ending ending) { return !off_queue_ || off_queue_->finish(ending); }

}  // namespace cupost
