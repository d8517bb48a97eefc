// The frames of a running application, through taps that it has only while this lives. For one thread.
// Constructors and methods throw Error.
#pragma once

#include <map>

#include "cuda/filters/sharing/protocol.hpp"
#include "tools/cli/applications.hpp"

namespace cupost::cli {

/// Depth or labels, of the picture's size.
struct TappedPlane {
  sharing::ArrayLayout layout{};  ///< without channels if there is none
  std::string bytes;
};

struct TappedFrame {
  sharing::FrameReady ready;
  uint32_t camera;
  std::string values;  ///< as JSON
  Image picture;
  TappedPlane depth, labels;
};

/// Of a tap whose frames are 8-bit RGBA in the host's memory.
class TapReader {
 public:
  explicit TapReader(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  /// Nothing if none comes in that time, or a signal does.
  std::optional<TappedFrame> next(std::chrono::milliseconds patience);
  bool has_ended() const { return has_ended_; }

 private:
  struct Ring {
    sharing::RingOpened layout;
    UniqueFd memory;
    std::string values;
  };

  TappedFrame take(const sharing::FrameReady& ready, std::string_view values);

  const std::string name_;
  UniqueFd socket_;
  std::map<uint32_t, Ring> rings_;
  bool has_ended_ = false;
};

class Recording {
 public:
  /// `camera` is as in a RecordRequest.
  Recording(const control::Endpoint& endpoint, const std::string& camera, bool with_before);

  bool has_ended() const { return after.has_ended() || (!has_frames && lease_.is_abandoned()); }

  TapReader after;
  std::optional<TapReader> before;
  bool has_frames = false;

 private:
  control::Channel lease_;
};

}  // namespace cupost::cli
