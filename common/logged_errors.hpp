// Lets a caller learn of the failures that the code below it logs and then carries on from.
#pragma once

#include <string>
#include <vector>

namespace cupost::log {

/// Collects the errors that this thread logs while it lives, whatever the log's level, and repeats too.
class LoggedErrors {
 public:
  LoggedErrors();
  ~LoggedErrors();
  LoggedErrors(const LoggedErrors&) = delete;
  LoggedErrors& operator=(const LoggedErrors&) = delete;

  const std::vector<std::string>& all() const { return errors_; }

 private:
  std::vector<std::string> errors_;
  std::vector<std::string>* outer_;
};

}  // namespace cupost::log
