#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "common/files.hpp"
#include "common/signals.hpp"
#include "common/text.hpp"
#include "cuda/filters/tap/server.hpp"
#include "cuda/filters/tap/writer.hpp"
#include "cuda/host/rows.hpp"

namespace cupost::tap {
namespace {

class HostWriter final : public Writer {
 public:
  HostWriter(const Settings& settings, const FrameFormat& format)
      : Writer(settings, format),
        file_(memfd_create("cupost-tap", MFD_CLOEXEC | MFD_ALLOW_SEALING)),
        pixels_(nullptr, Unmap{ring_.layout.size}) {
    const auto resize = [this] { return ftruncate(file_.get(), static_cast<off_t>(ring_.layout.size)); };
    // Sealed, or a reader could shrink it under the application.
    const bool is_made = file_ && without_signals(resize) == 0 &&
                         fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
    void* const pixels =
        is_made ? mmap(nullptr, ring_.layout.size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0)
                : MAP_FAILED;
    if (pixels == MAP_FAILED) fail("making the buffers of tap {}: {}", settings.name, system_message(errno));
    pixels_.reset(pixels);
    ring_.memory_fd = file_.get();
    ring_.address = reinterpret_cast<Address>(pixels);
    ring_.signals = &signals_;
    outlet_.emplace(ring_);
  }

  void run(const StepArguments& call, void* /*stream*/) override {
    const std::optional<Ticket> ticket = outlet_->offer(call.values);
    if (!ticket) return;
    const Address destination = ticket->destination != 0 ? ticket->destination : outlet_->pass_gate(*ticket);
    if (destination != 0) convert(call.input, buffer_at(destination));
    outlet_->finish(*ticket);
  }

 private:
  struct Unmap {
    size_t size;
    void operator()(void* address) const { munmap(address, size); }
  };

  void convert(const ImageView& from, const ImageView& to) const {
    constexpr int kRun = 256;
    std::array<float, size_t{4} * kRun> planes{};
    const host::Row row{planes.data(), kRun};
    const auto width = static_cast<int>(ring_.layout.width);
    for (int y = 0; y < static_cast<int>(ring_.layout.height); ++y) {
      for (int x = 0; x < width; x += kRun) {
        host::decode_row(from, x, y, std::min(kRun, width - x), row);
        host::encode_row(to, x, y, std::min(kRun, width - x), row);
      }
    }
  }

  UniqueFd file_;
  std::unique_ptr<void, Unmap> pixels_;
  Signals signals_{};
  std::optional<Outlet> outlet_;
};

}  // namespace

std::unique_ptr<Writer> start_host_writer(const Settings& settings, const FrameFormat& format) {
  return std::make_unique<HostWriter>(settings, format);
}

}  // namespace cupost::tap
