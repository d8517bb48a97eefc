// What a kernel is given. Only image handles, scalars and device addresses, so that the same kernel can
// be launched by CUDA and from a Vulkan command buffer.
#pragma once

#include "common/pixel_format.hpp"
#include "cuda/device/portable.hpp"

namespace cupost {

/// Rows in memory, or a GPU surface where the pitch is zero. On the GPU, rows start at multiples of 16.
struct ImageView {
  Address handle;
  Word pitch;
  PixelFormat format;
};

/// All that changes from frame to frame. It lives in memory, so a recorded launch stays valid.
struct FrameValues {
  Word number;  ///< of the swapchain or offscreen image, from 0
  Word age;     ///< frames filtered without a break; at 0 there is no history
  float time;   ///< seconds since frame 0
  float delta;  ///< seconds since the previous frame
  Word salt;    ///< makes one camera's noise differ from another's; see salt_of()
};

/// An array where the stage runs, whose address the executor fills in. Pixel::operator[] gives the pointer.
template <class Element>
struct Table {
  Address address;
};

/// Where and when a stage is being evaluated.
struct Pixel {
  int x, y;
  int width, height;
  /// False in the margin that a kernel computes and throws away, where x and y may lie past the image.
  /// A stage must test it before it touches a per-pixel Table.
  bool inside;
  FrameValues frame;

  template <class Element>
  CUPOST_PORTABLE Element* operator[](Table<Element> table) const {
    auto* const elements = reinterpret_cast<Element*>(table.address);
#ifdef __CUDACC__
    __builtin_assume(__isGlobal(elements));
#endif
    return elements;
  }
};

/// A stage and the bytes of its Params.
struct alignas(8) Operation {
  static constexpr int kMostBytes = 104;
  unsigned char params[kMostBytes];
  int stage;
};

struct PassArguments {
  static constexpr int kMostOperations = 10;

  ImageView input;
  ImageView original;  ///< the input of the pass before, for a stage that sets `reads_original`
  ImageView output;
  int width, height;
  Address frame;       ///< of the FrameValues; zero for a launch that is recorded anew in each frame
  FrameValues values;  ///< for such a launch
  int before_count;    ///< operations on the input; the rest of `count` act on the result
  int count;
  bool sanitizes;  ///< whether the pictures read, and each operation's result, go through sanitized()
  Operation main;
  Operation operations[kMostOperations];
};

/// For the twin of a kernel that runs many launches as one: the arguments of launch `blockIdx.z`.
struct BatchArguments {
  /// Follows the name of a kernel that is no template.
  static constexpr const char* kSuffix = "_batch";

  Address first;
  Word stride;
  Word count;
};

/// Writes a word where the host or another process sees it.
struct WordArguments {
  static constexpr const char* kKernel = "cupost_write_word";

  Address word;
  Word value;
};

/// Writes `first` to the word at `word` in its first run, and one more in each later one.
struct CompletionArguments {
  static constexpr const char* kKernel = "cupost_complete";

  Address word;
  Address runs;  ///< a word that starts as 0
  Word first;
};

/// A copy that takes place only while the word at `guard` holds `ticket`.
struct CommitArguments {
  static constexpr const char* kKernel = "cupost_commit";
  static constexpr unsigned kThreads = 256;

  Address from, to;
  Address size;  ///< a multiple of 16
  Address guard;
  Word ticket;
};

}  // namespace cupost
