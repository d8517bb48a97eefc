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

std::vector<Job> jobs_of(const ApplyOptions& options) {
  const std::vector<std::string>& files = options.files;
  if (!options.output_folder.empty()) return jobs_into(options.output_folder, files);
  std::error_code missing;
  if (files.size() >= 2 &&
      (files.back().ends_with('/') || std::filesystem::is_directory(files.back(), missing))) {
    return jobs_into(files.back(), {files.begin(), files.end() - 1});
  }
  if (files.size() != 2) {
    throw UsageError("name an input and an output, or several inputs and --output FOLDER");
  }
  require_image_extension(files[1]);
  return {{files[0], files[1]}};
}

/// Holds back Ctrl+C and its like while a file is written, or they would leave its draft behind.
void write_undisturbed(const std::string& path, const Image& image) {
  sigset_t ending;
  sigemptyset(&ending);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&ending, signal);
  const std::unique_ptr<sigset_t, void (*)(sigset_t*)> release(
      &ending, [](sigset_t* signals) { pthread_sigmask(SIG_UNBLOCK, signals, nullptr); });
  pthread_sigmask(SIG_BLOCK, &ending, nullptr);
  write_image(path, image);
}

}  // namespace

int apply(const ApplyOptions& options) {
  const std::vector<Job> jobs = jobs_of(options);
  const LoadedConfig loaded = load_config(options.chain.own_source(), {});
  if (!loaded.idle_reason.empty()) throw UsageError("name a chain with -f CHAIN or -c FILE");
  if (!tell_problems(loaded)) return kFailed;
  const PictureFilter filter(loaded.config);
  std::signal(SIGXFSZ, SIG_IGN);  // a size limit then fails the write, which cleans up
  if (jobs[0].output != options.files.back()) std::filesystem::create_directories(folder_of(jobs[0].output));

  size_t written = 0;
  const ProgressBar progress(jobs.size());
  for (const Job& job : jobs) {
    progress.show(static_cast<size_t>(&job - jobs.data()), name_of(job.input));
    try {
      Image image = read_image(job.input);
      filter.filter(image);
      write_undisturbed(job.output, image);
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
