// Starting other programs: where ours are installed, and a folder for what they read and write.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace cupost::cli {

/// Changes to the environment. An empty value unsets.
using Variables = std::map<std::string, std::string>;

/// Becomes the program, so that its signals and its exit status are its own. Throws if it cannot.
[[noreturn]] void become(const std::vector<std::string>& command, const Variables& variables = {});

struct Outcome {
  /// Why it did not end with status 0, such as "was killed by signal 11"; empty if it did.
  std::string failure;
  std::string output;
  std::string errors;
};

/// Runs a program to its end, or for `patience` at most.
Outcome run_to_end(const std::vector<std::string>& command, const Variables& variables,
                   std::chrono::seconds patience);

/// The path of a file in this installation. Throws if it is missing.
std::string installed(const std::string& relative_path);

/// A private folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string file(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

}  // namespace cupost::cli
