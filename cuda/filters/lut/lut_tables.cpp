#include "cuda/filters/lut/lut_tables.hpp"

#include <algorithm>
#include <utility>

#include "cuda/filters/shared/held_files.hpp"

namespace cupost {
namespace {

using filters::lut::PackedEntry;

bool is_packable(const Texel& entry) {
  const auto fits = [](float value) { return value > -0.49F && value < 1.49F; };
  return fits(entry.color.r) && fits(entry.color.g) && fits(entry.color.b);
}

PackedEntry packed(const Texel& entry) {
  const auto nearest = [](float value, Word last_byte) {
    return ((bits_of(value + PackedEntry::kBias) - last_byte + 0x80) & ~0xFFU) | last_byte;
  };
  const Word blue = nearest(entry.color.b, 0x40);
  return {nearest(entry.color.r, blue >> 16 & 0xFF), nearest(entry.color.g, blue >> 8 & 0xFF)};
}

std::span<const std::byte> padded(LutTable& table, size_t padding) {
  if (table.size == 0) return {};
  table.entries.reserve(table.entries.size() + padding);
  table.entries.resize(table.entries.size() + padding);
  return std::as_bytes(std::span(table.entries));
}

}  // namespace

std::shared_ptr<const LutTables> LutTables::load(const std::string& path) {
  return load_once<LutTables>(
      path, [](const std::string& file) { return std::make_unique<LutTables>(read_lut(file), file); });
}

size_t LutTables::bytes_needed(const std::string& path) {
  // Both forms: on the host, on the device, and in the buffer that the inline route copies from.
  return count_lut_entries(path) * (sizeof(Texel) + sizeof(PackedEntry)) * 3;
}

LutTables::LutTables(Lut read, const std::string& path)
    : lut_(std::move(read)),
      curves_{path, padded(lut_.curves, 1)},
      cube_{path, padded(lut_.cube, (lut_.cube.size + 1) * lut_.cube.size + 1)} {
  warnings = lut_.warnings;
  for (LutTable& cube : std::exchange(lut_.further_cubes, {}))
    further_.push_back(std::make_shared<LutTables>(Lut{.cube = std::move(cube)}, path));
}

const LutTables& LutTables::table(size_t index) const {
  if (index > further_.size())
    fail("{}: has no table {}; they count from 0, and its last is {}", cube_.name, index, further_.size());
  return index == 0 ? *this : *further_[index - 1];
}

std::shared_ptr<const SharedTable> LutTables::packed_cube() const {
  std::call_once(packing_, [this] {
    const auto side = static_cast<size_t>(lut_.cube.size);
    const std::span entries(lut_.cube.entries.data(), side * side * side);
    if (!std::ranges::all_of(entries, is_packable)) return;
    packed_entries_.resize(lut_.cube.entries.size());
    std::ranges::transform(entries, packed_entries_.begin(), packed);
    packed_ = {cube_.name, std::as_bytes(std::span(packed_entries_))};
  });
  if (packed_.bytes.empty()) return nullptr;
  return {shared_from_this(), &packed_};
}

}  // namespace cupost
