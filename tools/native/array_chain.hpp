// A chain for the caller's arrays on one device. For one thread at a time. Constructors and methods throw
// Error.
#pragma once

#include <set>

#include "layer/config/config.hpp"
#include "tools/native/array_device.hpp"

namespace cupost::native {

/// `kind` says what `text` is: "short", "json" or "file". `camera` picks a rule of a file. The chain that
/// counts is the result's `filters`, in which taps and remotes are switched off.
LoadedConfig load_chain(std::string_view kind, const std::string& text, const std::string& camera);

/// Pictures, with their strides in bytes.
struct Array {
  Address address;
  ChannelType type;
  Word count, height, width, channels;
  Address picture_stride, row_stride, pixel_stride, channel_stride;

  Extent size() const { return {width, height}; }
};

class ArrayChain {
 public:
  struct Call {
    std::optional<size_t> plane;  ///< if the arrays are depth or labels
    ColorSpace color_space;
    /// As JSON objects: none, one for all pictures, or one for each.
    std::vector<std::string> values;
  };

  struct Moment {
    Word frame;
    float time, delta;
    /// One, from which each picture's noise is derived as a camera's is, or one for each.
    std::vector<Word> seeds;
  };

  ArrayChain(std::shared_ptr<const LoadedConfig> loaded, int device);

  /// Does all that is slow, if anything has changed, and returns the results' size.
  Extent prepare(const Array& source, const Call& call);
  /// For what was prepared. The target has the results' size, and may be of any type.
  void run(const Array& source, const Array& target, const Moment& moment, uintptr_t stream);

  /// Why filters are left out, each said once.
  std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

 private:
  /// What one place in a batch keeps from call to call.
  struct Lane {
    std::string values;
    std::unique_ptr<ArrayExecutor> executor;
    std::shared_ptr<const Parameters> parameters;
    std::unique_ptr<sharing::SharedMemory> staging;  // the picture and its result
    MemoryBudget::Reservation reservation;
    Word age = 0;
  };

  Graph plan(const std::string& values, const FrameFormat& format, const GraphOptions& options);
  void run(size_t place, const Array& source, const Array& target, const FrameValues& values,
           Address uploaded, StepStream* stream);

  const std::shared_ptr<const LoadedConfig> loaded_;
  const std::unique_ptr<ArrayDevice> device_;
  const texel::Runner<texel::Unpack> unpack_;
  const texel::Runner<texel::Pack> pack_;
  const texel::Runner<texel::RepackRgb> repack_;
  std::vector<Lane> lanes_;
  std::optional<Word> last_frame_;
  std::vector<std::string> warnings_;
  std::set<std::string> said_;
};

}  // namespace cupost::native
