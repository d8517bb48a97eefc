// One line of a script: a verb, then words, flags and KEY=VALUE options in any order.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "common/text.hpp"

namespace script {

inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

class Line {
 public:
  explicit Line(const std::string& text) : words_(split(text, ' ')) {}

  size_t size() const { return words_.size(); }
  const std::string& operator[](size_t index) const { return words_.at(index); }
  bool has(std::string_view flag) const { return std::ranges::count(words_, flag) != 0; }

  std::string text(const std::string& key, const std::string& otherwise = "") const {
    for (const std::string& word : words_) {
      if (word.starts_with(key + "=")) return word.substr(key.size() + 1);
    }
    return otherwise;
  }

  uint32_t number(const std::string& key, uint32_t otherwise = 0) const {
    const std::string value = text(key);
    return value.empty() ? otherwise : static_cast<uint32_t>(std::stoul(value));
  }

 private:
  std::vector<std::string> words_;
};

template <class Map>
auto& named(Map& map, const std::string& name) {
  const auto found = map.find(name);
  if (found == map.end()) cupost::fail("nothing of that kind is called {}", name);
  return found->second;
}

}  // namespace script
