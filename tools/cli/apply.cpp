// cupost apply
#include <algorithm>
#include <filesystem>
#include <set>

#include "layer/config/locations.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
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

/// `cupost apply *.jpg` on two photographs reads just like an input and an output.
void drop_refused_replacements(std::vector<Job>& jobs) {
  const auto replaces = [](const Job& job) {
    std::error_code missing;
    return std::filesystem::is_regular_file(job.output, missing);
  };
  const auto first = std::ranges::find_if(jobs, replaces);
  if (first == jobs.end()) return;
  const auto count = std::ranges::count_if(jobs, replaces);
  if (confirm(count == 1 ? formatted("replace {} with the result from {}?", first->output, first->input)
                         : formatted("replace {} and {} more?", first->output, count - 1))) {
    return;
  }
  remark("kept {}; --output FOLDER writes the results elsewhere",
         count == 1 ? first->output : formatted("{} files", count));
  std::erase_if(jobs, replaces);
}

void tell_if_nothing_to_apply(const LoadedConfig& loaded, const ConfigSource& source) {
  if (!loaded.config.filters.empty() || !source.filters.text.empty()) return;
  remark(R"(warning: {} has no "filters" at its top level, so the pixels stay as they are; {})",
         loaded.origin,
         loaded.config.offscreen.empty()
             ? "name a chain with -f CHAIN"
             : "its offscreen rules are for applications only, so name a rule's chain with -f CHAIN");
}

/// Throws an Error that names the file.
void convert(const Job& job, const PictureFilter& filter, const ProgressBar& progress) try {
  Image image = read_image(job.input);
  try {
    filter.filter(image);
  } catch (const Error& error) {
    fail("{}: {}", job.input, error.what());
  }
  write_output(job.output, encode_image(image, job.output));
  for (const std::string& loss : losses(image, job.output)) {
    progress.wipe();
    remark("warning: {}: {} is not carried over to {}", job.input, loss, job.output);
  }
} catch (const std::bad_alloc&) {
  fail("{}: there is not enough memory for this picture", job.input);
}

}  // namespace

int apply(const ApplyOptions& as_typed) {
  const ApplyOptions options = with_folder_as_output(as_typed);
  std::vector<Job> jobs = jobs_of(options);
  const size_t wanted = jobs.size();
  ConfigSource source = options.chain.own_source();
  source.is_for_screen = false;
  const LoadedConfig loaded = load_config(source, {});
  if (!loaded.idle_reason.empty()) throw UsageError("name a chain with -f CHAIN or -c FILE");
  if (!tell_problems(loaded)) return kFailed;
  tell_if_nothing_to_apply(loaded, source);
  if (!options.force && is_interactive()) drop_refused_replacements(jobs);
  if (jobs.empty()) return kFailed;
  const PictureFilter filter(loaded.config);
  if (!options.output_folder.empty()) std::filesystem::create_directories(folder_of(jobs[0].output));

  size_t written = 0;
  const ProgressBar progress(jobs.size());
  for (size_t index = 0; index < jobs.size(); ++index) {
    const Job& job = jobs[index];
    progress.show(index, name_of(job.input));
    try {
      convert(job, filter, progress);
      ++written;
    } catch (const Error& error) {
      progress.wipe();
      remark("{}", error.what());
    }
  }
  progress.wipe();
  if (written > 0) {
    remark("wrote {} (route {}, chain: {})",
           wanted == 1 ? jobs[0].output : formatted("{} of {} files", written, wanted),
           to_string(filter.route()), describe(loaded.config.filters));
  }
  return written == wanted ? kDone : kFailed;
}

}  // namespace cupost::cli
