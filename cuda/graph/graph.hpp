// A chain, made into passes over declared images for one kind of frame. All routes run it.
//
// The Graph is the structure: what has to be allocated, loaded and recorded. The Parameters are all that
// follows from the filters' values alone. Both are immutable, so any thread may read them.
// make_graph() is in cuda/filters/registry.hpp.
#pragma once

#include "cuda/graph/filter.hpp"
#include "cuda/graph/hud.hpp"
#include "cuda/graph/pass.hpp"
#include "cuda/graph/shared_table.hpp"

namespace cupost {

struct StageLibrary;

enum class Lifetime {
  input,      ///< the caller's; only read. The picture, and any planes and scene
  output,     ///< the caller's; only written, and never the input's memory
  transient,  ///< from the pass that writes it to the last that reads it; others use its memory otherwise
  history,    ///< starts as zeros, and lasts from frame to frame
};

struct GraphImage {
  FrameFormat format;
  Lifetime lifetime;
  /// Of history: its filter and its purpose. An executor takes over the images of its predecessor that are
  /// equal to its own.
  std::string name;
  size_t offset = 0;  ///< of a transient image or an input plane, in the memory that its kind shares

  bool operator==(const GraphImage&) const = default;
};

/// What a frame is run with. It fits the graph that gave it.
struct Parameters {
  std::vector<Bytes> arguments;  ///< for each pass, with its slots not filled in
  std::string values;            ///< values_as_json(), if a stream step may want them
  Bytes tables;                  ///< the small ones that are derived from values
  uint64_t serial = 0;           ///< no other block in the process has it; not 0

  FrameNotes added_to(FrameNotes notes) const {
    notes.values_serial = serial;
    notes.values = values;
    return notes;
  }
};

/// For a graph that runs on a read-back of a camera's depth or labels, and has no picture and no tap.
struct PlaneAlone {
  size_t kind;
  Extent picture;  ///< the size that the chain's values refer to

  bool operator==(const PlaneAlone&) const = default;
};

struct GraphOptions {
  /// Off, every stage gets a pass of its own.
  bool fuse = true;
  /// For a result that must go into an application's image or onto the screen: it is stretched to this size.
  std::optional<Extent> fit;
  /// For SDR frames on an HDR surface: the result's pixels and colour space.
  std::optional<FrameFormat> hdr;
  /// They have the picture's size, and lie where plane_offset() says. With `alone`, the input is one of them.
  PerPlane<std::optional<Plane>> planes;
  std::optional<PlaneAlone> alone;
  CameraName camera;
  std::optional<Hud> hud;

  bool operator==(const GraphOptions&) const = default;
};

/// The bytes ahead of a plane, in the memory for all of them.
size_t plane_offset(const PerPlane<std::optional<Plane>>& planes, Extent size, size_t kind);

struct Graph {
  /// The first two of the images.
  static constexpr size_t kInput = 0, kOutput = 1;

  FrameFormat input;
  FrameFormat output;
  std::vector<GraphImage> images;
  size_t first_picture = kInput;  ///< what the chain starts from
  /// None if the chain would change nothing. Otherwise one of them writes the output.
  std::vector<Pass> passes;
  size_t transient_bytes = 0;
  std::vector<std::shared_ptr<const SharedTable>> shared_tables;
  /// For the chain that the graph was made from.
  std::shared_ptr<const Parameters> parameters;
  /// One message for each filter that was left out.
  std::vector<std::string> skipped;

  GraphOptions options;
  const StageLibrary* library = nullptr;

  /// The block that makes this graph run `chain`, or null if that needs another graph. It allocates and
  /// computes tables, so it is not for a thread that presents. Throws Error as make_graph() does.
  std::shared_ptr<const Parameters> parameters_for(const Chain& chain) const;

  /// Whether the other's parameters fit this one.
  bool has_structure_of(const Graph& other) const;

  /// False where the input is depth or labels.
  bool has_picture() const { return !options.alone && !is_data(input.pixels); }
  /// Whether a pass reads this plane, which the caller otherwise need not fill.
  bool reads_plane(size_t kind) const;
  /// See Hud::has_scene.
  bool reads_scene() const { return first_picture != kInput; }
  /// Of the memory for all planes; 0 if no pass reads any.
  size_t plane_bytes() const;
  /// Whether a pass is a stream step, which rules out the inline route.
  bool needs_stream() const;
  /// Whether a pass is a kernel file or a plugin.
  bool has_user_code() const;
  /// The descriptions of its kernel files, plugins and taps.
  std::vector<std::string> externals() const;

  /// All that an executor will allocate, but for the shared tables.
  size_t bytes_needed() const;
};

}  // namespace cupost
