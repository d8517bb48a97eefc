// The setup that a plugin's create() gets, with the functions that read its options. For one thread.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cuda/include/cupost/plugin.h"

namespace cupost::plugins {

class Setup : public CupostSetup {
 public:
  /// `plain.options` is a JSON object, and outlives this.
  explicit Setup(const CupostSetup& plain);

  /// Why an option that the plugin asked for did not suit, or nothing.
  const std::string& mistake() const { return mistake_; }

  /// The options that the plugin did not ask for. None if it asked for none, and so may parse them itself.
  std::vector<std::string> unread() const;

 private:
  struct Option {
    std::optional<double> number;
    std::optional<std::string> text;
    bool was_read = false;
  };

  const Option* read(const char* name, bool as_number) const;

  mutable std::map<std::string, Option, std::less<>> options_;
  mutable std::string mistake_;
  mutable bool was_asked_ = false;
};

}  // namespace cupost::plugins
