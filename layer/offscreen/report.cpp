#include "layer/offscreen/report.hpp"

#include <unistd.h>

#include "common/fork.hpp"
#include "common/log.hpp"
#include "common/streams.hpp"
#include "common/thread.hpp"
#include "layer/config/vulkan_names.hpp"

namespace cupost::offscreen {
namespace {

/// How long the list waits for a pipe that is not being read.
constexpr std::chrono::milliseconds kReaderPatience{500};

/// Applications make devices only to look at them. What there is to say about one without images waits for
/// the end of the process, in case another has some.
class LastWords {
 public:
  static void keep(std::vector<std::string> lines) {
    const ForkLock lock;
    static LastWords words;
    words.generation_ = fork_generation();
    if (!has_images_) words.lines_ = std::move(lines);
  }
  static void cancel() { has_images_ = true; }

 private:
  ~LastWords() {
    if (generation_ == fork_generation() && !has_images_.exchange(true)) {
      for (const std::string& line : lines_) log::warn("{}", line);
    }
  }

  static inline std::atomic<bool> has_images_ = false;
  unsigned generation_ = 0;
  std::vector<std::string> lines_;
};

/// Fewer differing keys come first, and among those a closer size.
std::string nearest_candidates(const ImageMatch& match, std::vector<ListedImage> images) {
  const auto distance = [&](const ListedImage& image) {
    const auto gap = [](std::optional<uint32_t> wanted, int64_t actual) {
      return std::abs(wanted.value_or(actual) - actual);
    };
    return std::tuple(differences(match, image.facts, image.name).size(),
                      gap(match.width, image.facts.width) + gap(match.height, image.facts.height),
                      !image.facts.obstacle().empty(), image.times_read_back == 0);
  };
  std::ranges::stable_sort(images, {}, distance);
  std::vector<std::string> nearest;
  for (const ListedImage& image : images) {
    const std::vector<std::string> keys = differences(match, image.facts, image.name);
    std::string text = image.facts.shape();
    if (!image.name.empty()) text += formatted(" {}", in_quotes(image.name));
    if (std::ranges::count(keys, "usage") != 0) text += " for " + joined(usage_names(image.facts.usage), "+");
    text += formatted(" (differs in {})", joined(keys, " and "));
    if (std::ranges::count(nearest, text) == 0) nearest.push_back(std::move(text));
    if (nearest.size() == 3) break;
  }
  return joined(nearest, ", ");
}

}  // namespace

Report::Report(RouteContext& context, const std::vector<OffscreenRule>& rules, Listing listing)
    : thumbnails(context.texel_reader, std::move(listing.thumbnail_folder)),
      device_name_(context.vulkan.properties.deviceName),
      rules_(rules),
      lists_(listing.is_wanted),
      is_unfolded_(listing.is_unfolded),
      progress_(rules.size()),
      unread_frames_(rules.size()) {
  for (size_t rule = 0; rule < rules.size(); ++rule) note_chain(rule, rules[rule].filters);
  if (lists_) watcher_ = start_thread("cupost-list", [this] { watch(); });
}

Report::~Report() { stop_watching(); }

void Report::note_chain(size_t rule, const Chain& chain) {
  if (std::ranges::none_of(chain, &Filter::enabled) || needs_stream(chain)) {
    needs_no_reader_ |= uint64_t{1} << rule;
  }
}

void Report::stop_watching() {
  {
    const std::lock_guard lock(mutex_);
    finished_ = true;
  }
  changed_.notify_all();
  if (watcher_.joinable()) watcher_.join();
}

void Report::add(const ImagePointer& image) {
  const std::lock_guard lock(mutex_);
  // Some applications make images for as long as they run.
  if (images_.size() == capacity_) {
    forgotten_ += std::erase_if(images_, [](const auto& entry) { return entry.first.use_count() == 1; });
    capacity_ = std::max(capacity_, 2 * images_.size());
  }
  const ImageFacts& facts = image->facts;
  images_.emplace_back(image, shapes_[{facts.width, facts.height, facts.format}]++);
}

void Report::note(const OffscreenRule& of_rule, Progress progress) {
  const auto rule = static_cast<size_t>(&of_rule - rules_.data());
  if (progress == Progress::filtered && (needs_no_reader_ >> rule & 1)) progress = Progress::read;
  Progress known = progress_[rule];
  while (known < progress && !progress_[rule].compare_exchange_weak(known, progress)) {
  }
  // Said early too, since many simulators are ended by a signal. A new scene may write for long unseen.
  constexpr uint32_t kMostUnread = 1000;
  if (progress == Progress::filtered && known == progress && ++unread_frames_[rule] == kMostUnread) {
    log::warn("{}", complaint_line(rule, {}));
  }
}

std::vector<ListedImage> Report::images() {
  const std::lock_guard lock(mutex_);
  std::vector<ListedImage> images;
  images.reserve(images_.size());
  for (const auto& [image, index] : images_) {
    images.push_back({image->number, index, image->facts, image->name(), image->times_written,
                      image->times_read_back, image->host_visible, image->why_unfiltered(),
                      image->times_shown});
  }
  return images;
}

std::string Report::complaint(size_t rule, const std::vector<ListedImage>& images) const {
  const OffscreenRule& wanted = rules_[rule];
  switch (progress_[rule].load()) {
    case Progress::nothing:
      if (images.empty()) return "never matched: the application made no image";
      return "never matched; the nearest images are " + nearest_candidates(wanted.match, images);
    case Progress::other_index: {
      const auto count = std::ranges::count_if(images, [&](const ListedImage& image) {
        return differences(wanted.match, image.facts, image.name).empty();
      });
      return formatted("never matched: the other keys fit {} image{}, and index counts from 0", count,
                       count == 1 ? "" : "s");
    }
    case Progress::taken_by_earlier_rule:
      return "never matched an image that an earlier rule, or a rule's depth or labels, had not taken";
    case Progress::unresolved:
      return "matched only multisampled images, and none was resolved into an image of the application's";
    case Progress::selected:
      if (wanted.when == When::readback) {
        return R"(matched, but no read-back of its images could be filtered; "when": "submit" needs none)";
      }
      return wanted.when == When::submit ? "matched, but its images were never written"
                                         : "matched, but no present followed a write to its images";
    case Progress::filtered:
      return R"(filters its images, but nothing has read a result; if they are read back in the commands that )"
             R"(draw them, "when": "readback" is what filters that)";
    case Progress::refused:
    case Progress::read: break;
  }
  return {};
}

std::string Report::complaint_line(size_t rule, const std::vector<ListedImage>& images) const {
  const std::string text = complaint(rule, images);
  return text.empty() ? text
                      : formatted("offscreen[{}] {} {}", rule, to_json(rules_[rule].match).spaced(), text);
}

void Report::finish() {
  if (const std::lock_guard lock(mutex_); std::exchange(finished_, true)) return;
  stop_watching();
  thumbnails.save();
  const std::vector<ListedImage> all = images();
  std::vector<std::string> lines;
  for (size_t rule = 0; rule < rules_.size(); ++rule) {
    if (std::string line = complaint_line(rule, all); !line.empty()) lines.push_back(std::move(line));
  }
  if (all.empty()) {
    if (lists_) lines.emplace_back("there is no list of images: the application made none of its own");
    return LastWords::keep(std::move(lines));
  }
  LastWords::cancel();
  for (const std::string& line : lines) log::warn("{}", line);
  if (lists_) print_list(all, "");
}

/// Not through the log: the list was asked for, whatever the log's level and place.
void Report::print_list(const std::vector<ListedImage>& images, std::string_view moment) const {
  std::string text = formatted("\ncupost: the application's images on {}{}\n\n{}", printable(device_name_),
                               moment, image_table(images, is_unfolded_));
  if (forgotten_ != 0) {
    text += formatted("{} images that were destroyed early are left out.\n", forgotten_.load());
  }
  if (thumbnails.are_wanted()) {
    text += formatted("Each image that is drawn into has a picture in {}, by its number.\n",
                      printable(thumbnails.folder()));
  }
  text += formatted("\n{}\n", suggested_rules(images));
  write_within(STDERR_FILENO, text, kReaderPatience);
}

void Report::watch() {
  std::string printed = suggested_rules({});
  std::string previous = printed;
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, std::chrono::seconds(2), [this] { return finished_; })) {
    lock.unlock();
    try {
      thumbnails.save();
      const std::vector<ListedImage> all = images();
      const std::string rules = suggested_rules(all);
      const bool has_settled = rules == previous;
      previous = rules;
      if (has_settled && rules != printed) {
        printed = rules;
        print_list(all, ", so far");
      }
    } catch (const std::exception& error) {
      log::error("listing images: {}", error.what());
    }
    lock.lock();
  }
}

}  // namespace cupost::offscreen
