// A LUT file's tables as the stages read them, held once for all who name the file. Thread safe.
#pragma once

#include <mutex>

#include "cuda/filters/lut/lut_file.hpp"
#include "cuda/filters/lut/packed_entry.hpp"
#include "cuda/graph/shared_table.hpp"

namespace cupost {

class LutTables final : public Asset, public std::enable_shared_from_this<LutTables> {
 public:
  /// Reads the file unless it is still held from before and has not been saved since. Throws Error.
  static std::shared_ptr<const LutTables> load(const std::string& path);

  /// The most that the file's tables can take on the host and on a device together, judged by its header.
  static size_t bytes_needed(const std::string& path);

  LutTables(Lut read, const std::string& path);

  /// Of an atlas, from 0, which is this one. Throws Error.
  const LutTables& table(size_t index) const;

  /// Its entries are followed by zeros, since a look-up may touch the cell past the last.
  const Lut& lut() const { return lut_; }

  /// Of Texels.
  std::shared_ptr<const SharedTable> curves() const { return {shared_from_this(), &curves_}; }
  std::shared_ptr<const SharedTable> cube() const { return {shared_from_this(), &cube_}; }
  /// Of PackedEntries, made at the first call. Null if some entry is out of their range.
  std::shared_ptr<const SharedTable> packed_cube() const;

 private:
  Lut lut_;
  SharedTable curves_, cube_;
  std::vector<std::shared_ptr<const LutTables>> further_;

  mutable std::once_flag packing_;
  mutable std::vector<filters::lut::PackedEntry> packed_entries_;
  mutable SharedTable packed_;
};

}  // namespace cupost
