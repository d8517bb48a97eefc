// For a texel kernel in which the 32 threads of a warp share one job, such as a cell of the picture.
//
// They all run the same statements on the same values, and differ only within a Lanes or for_each_lane(). So
// the host runs the first of them alone, and its Lanes are arrays.
#pragma once

#include "cuda/device/portable.hpp"

namespace cupost::texel {

/// A warp is one row of a block.
constexpr int kLanes = 32, kWarpsInBlock = 8;

#ifdef __CUDACC__

CUPOST_PORTABLE bool takes_part(int /*x*/) { return true; }
CUPOST_PORTABLE int count_of_bits(Word bits) { return __popc(bits); }
/// Not of 0.
CUPOST_PORTABLE int lowest_bit(Word bits) { return __ffs(bits) - 1; }

template <class Body>
CUPOST_PORTABLE void for_each_lane(Body body) {
  body(int(threadIdx.x));
}

/// An item for each of the first `Count` lanes.
template <class Item, int Count = kLanes>
class Lanes {
 public:
  /// From make(lane).
  template <class Make>
  explicit CUPOST_PORTABLE Lanes(Make make) {
    if (has_item()) own_ = make(int(threadIdx.x));
  }

  CUPOST_PORTABLE Item operator[](int lane) const {
    return word_by_word(own_, [lane](Word word) { return __shfl_sync(kAll, word, lane); });
  }

  /// Of change(item, lane).
  template <class Change>
  CUPOST_PORTABLE auto map(Change change) const {
    return Lanes<decltype(change(own_, 0)), Count>([&](int lane) { return change(own_, lane); });
  }

  /// A bit for each lane whose item passes.
  template <class Test>
  CUPOST_PORTABLE Word where(Test test) const {
    return __ballot_sync(kAll, has_item() && test(own_));
  }

  /// The items are folded in pairs, with Item{} for each lane that has none.
  template <class Combine>
  CUPOST_PORTABLE Item fold(Combine combine) const {
    Item all = own_;
    CUPOST_UNROLL
    for (int step = 1; step < kLanes; step *= 2)
      all = combine(all, word_by_word(all, [step](Word word) { return __shfl_xor_sync(kAll, word, step); }));
    return all;
  }

 private:
  static constexpr Word kAll = 0xFFFFFFFF;

  static CUPOST_PORTABLE bool has_item() { return Count == kLanes || threadIdx.x < Count; }

  template <class Move>
  static CUPOST_PORTABLE Item word_by_word(Item item, Move move) {
    Word words[sizeof(Item) / sizeof(Word)];
    static_assert(sizeof words == sizeof item);
    memcpy(words, &item, sizeof item);
    CUPOST_UNROLL
    for (Word& word : words) word = move(word);
    memcpy(&item, words, sizeof item);
    return item;
  }

  Item own_{};
};

#else

inline bool takes_part(int x) { return x % kLanes == 0; }
inline int count_of_bits(Word bits) { return __builtin_popcount(bits); }
inline int lowest_bit(Word bits) { return __builtin_ctz(bits); }

template <class Body>
void for_each_lane(Body body) {
  for (int lane = 0; lane < kLanes; ++lane) body(lane);
}

template <class Item, int Count = kLanes>
class Lanes {
 public:
  template <class Make>
  explicit Lanes(Make make) {
    for (int lane = 0; lane < Count; ++lane) items_[lane] = make(lane);
  }

  const Item& operator[](int lane) const { return items_[lane]; }

  template <class Change>
  auto map(Change change) const {
    return Lanes<decltype(change(items_[0], 0)), Count>([&](int lane) { return change(items_[lane], lane); });
  }

  template <class Test>
  Word where(Test test) const {
    Word bits = 0;
    for (int lane = 0; lane < Count; ++lane) bits |= Word{test(items_[lane])} << lane;
    return bits;
  }

  template <class Combine>
  Item fold(Combine combine) const {
    Item all{};
    for (const Item& item : items_) all = combine(all, item);
    return all;
  }

 private:
  Item items_[Count];
};

#endif

}  // namespace cupost::texel
