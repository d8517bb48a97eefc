// What the user is told about a device's images: the list, and which rules came to nothing. Thread safe.
#pragma once

#include <condition_variable>
#include <map>
#include <thread>

#include "layer/offscreen/image_list.hpp"
#include "layer/offscreen/suggested_rules.hpp"
#include "layer/offscreen/thumbnails.hpp"
#include "layer/routes/route.hpp"

namespace cupost::offscreen {

/// What CUPOST_LIST_IMAGES and CUPOST_THUMBNAILS ask for.
struct Listing {
  bool is_wanted = false;
  bool is_unfolded = false;
  std::string thumbnail_folder;
};

class Report {
 public:
  /// A list that is wanted goes to standard error at the end, and before that whenever its rules have
  /// changed and settled: many simulators are ended by a signal.
  Report(RouteContext& context, const std::vector<OffscreenRule>& rules, Listing listing);
  ~Report();

  bool lists() const { return lists_; }

  /// An image that has got its memory.
  void add(const ImagePointer& image);

  /// How far a rule has got with any image. `read` says that something may have read a result.
  enum class Progress {
    nothing,
    other_index,
    taken_by_earlier_rule,
    refused,
    unresolved,
    selected,
    filtered,
    read
  };
  void note(const OffscreenRule& of_rule, Progress progress);

  /// The rule's chain after a reload. One that hands its frames on, or is empty, needs no reader.
  void note_chain(size_t rule, const Chain& chain);

  /// Only the first call does anything.
  void finish();

  Thumbnails thumbnails;

 private:
  std::vector<ListedImage> images();
  std::string complaint(size_t rule, const std::vector<ListedImage>& images) const;
  std::string complaint_line(size_t rule, const std::vector<ListedImage>& images) const;
  void print_list(const std::vector<ListedImage>& images, std::string_view moment) const;
  void watch();
  void stop_watching();

  const std::string device_name_;
  const std::vector<OffscreenRule>& rules_;
  const bool lists_;
  const bool is_unfolded_;
  std::vector<std::atomic<Progress>> progress_;
  std::vector<std::atomic<uint32_t>> unread_frames_;
  std::atomic<uint64_t> needs_no_reader_ = 0;  // a bit for each rule

  std::mutex mutex_;
  std::condition_variable changed_;
  bool finished_ = false;
  std::vector<std::pair<ImagePointer, uint32_t>> images_;  // each with its index among those of its shape
  std::map<std::tuple<uint32_t, uint32_t, VkFormat>, uint32_t> shapes_;
  size_t capacity_ = 4096;
  std::atomic<uint64_t> forgotten_ = 0;
  std::thread watcher_;
};

}  // namespace cupost::offscreen
