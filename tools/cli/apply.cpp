// cupost apply
#include <csignal>
#include <filesystem>
#include <set>

#include "layer/config/locations.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/picture_filter.hpp"
#include "tools/cli/terminal.hpp"

namespace cupost::cli {
namespace {

struct Job {
  std::string input;
  std::string output;
};

std::vector<Job> jobs_into(const std::string& folder, const std::vector<std::string>& inputs) {
  std::vector<Job> jobs;
  std::set<std::string> outputs;
  for (const std::string& input : inputs) {
    const std::string output = absolute_path("./" + name_of(input), folder);
    std::error_code missing;
    if (std::filesystem::equivalent(input, output, missing)) {
      throw UsageError(formatted("{} would be replaced by its own result; name another folder", input));
    }
    if (!outputs.insert(output).second) {
      throw UsageError(formatted("two inputs would both become {}", output));
    }
    jobs.push_back({input, output});
  }
  return jobs;
}

/// A folder as the last of several files stands for --output.
ApplyOptions with_folder_as_output(ApplyOptions options) {
  if (!options.output_folder.empty() || options.files.size() < 2) return options;
  const std::string& last = options.files.back();
  std::error_code missing;
  if (last.ends_with('/') || std::filesystem::is_directory(last, missing)) {
    options.output_folder = last;
    options.files.pop_back();
  }
  return options;
}

std::vector<Job> jobs_of(const ApplyOptions& options) {
  const std::vector<std::string>& files = options.files;
  if (!options.output_folder.empty()) return jobs_into(options.output_folder, files);
  if (files.size() != 2) {
    throw UsageError("name an input and an output, or several inputs and --output FOLDER");
  }
  require_image_extension(files[1]);
  return {{files[0], files[1]}};
}

/// Holds back Ctrl+C and its like while a file is written, or they would leave its draft behind.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t ending;
    sigemptyset(&ending);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&ending, signal);
    pthread_sigmask(SIG_BLOCK, &ending, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

int apply(const ApplyOptions& as_typed) {
  const ApplyOptions options = with_folder_as_output(as_typed);
  const std::vector<Job> jobs = jobs_of(options);
  const LoadedConfig loaded = load_config(options.chain.own_source(), {});
  if (!loaded.idle_reason.empty()) throw UsageError("name a chain with -f CHAIN or -c FILE");
  if (!tell_problems(loaded)) return kFailed;
  const PictureFilter filter(loaded.config);
  std::signal(SIGXFSZ, SIG_IGN);  // a size limit then fails the write, which cleans up
  if (!options.output_folder.empty()) std::filesystem::create_directories(folder_of(jobs[0].output));

  size_t written = 0;
  const ProgressBar progress(jobs.size());
  for (size_t index = 0; index < jobs.size(); ++index) {
    const Job& job = jobs[index];
    progress.show(index, name_of(job.input));
    try {
      Image image = read_image(job.input);
      filter.filter(image);
      const HeldSignals held;
      write_image(job.output, image);
      ++written;
    } catch (const Error& error) {
      progress.wipe();
      remark("{}", error.what());
    }
  }
  progress.wipe();
  if (written > 0) {
    remark("wrote {} (route {}, chain: {})",
           jobs.size() == 1 ? jobs[0].output : formatted("{} of {} files", written, jobs.size()),
           to_string(filter.route()), describe(loaded.config.filters));
  }
  return written == jobs.size() ? kDone : kFailed;
}

}  // namespace cupost::cli
