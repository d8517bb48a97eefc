// Fusion, the sharing of memory, and which changes keep a graph.
#include <gtest/gtest.h>

#include <fstream>

#include "cuda/filters/kernel_file/usage.hpp"
#include "cuda/filters/registry.hpp"
#include "cuda/host/host_executor.hpp"
#include "cuda/include/cupost/detail/kernel_arguments.h"
#include "layer/config/config.hpp"

namespace cupost {
namespace {

using Names = std::vector<std::string>;

constexpr FrameFormat kFrame{128, 64};
constexpr size_t kHalfPicture = size_t{128} * 64 * 8;

Chain chain_of(const std::string& short_form) {
  LoadedConfig loaded = load_config({.filters = {short_form, "chain"}}, {});
  if (!loaded.errors.empty()) throw Error(loaded.errors.front());
  return std::move(loaded.config.filters);
}

Graph graph_of(const std::string& chain, const GraphOptions& options = {}) {
  return make_graph(chain_of(chain), kFrame, options);
}

Names passes_of(const std::string& chain, const GraphOptions& options = {}) {
  Names names;
  for (const Pass& pass : graph_of(chain, options).passes) names.push_back(pass.name);
  return names;
}

TEST(Fusion, PixelStagesJoinATileStageOnBothSides) {
  EXPECT_EQ(passes_of("invert,cas,vignette"), Names{"invert+cas+vignette"});
  EXPECT_EQ(passes_of("cas,invert,cas"), (Names{"cas+invert", "cas"}));
}

TEST(Fusion, PixelStagesJoinOnlyTheEndOfAStageThatReadsAnywhere) {
  EXPECT_EQ(passes_of("invert,fxaa,invert"), (Names{"invert", "fxaa+invert"}));
  EXPECT_EQ(passes_of("invert,resize:scale=2,invert"), (Names{"invert", "resize+invert"}));
}

TEST(Fusion, ABlurIsOnePass) {
  EXPECT_EQ(passes_of("cinematic"), Names{"bloom+grade+vignette+grain"});
  EXPECT_EQ(passes_of("invert,gaussian:sigma=20,invert"), (Names{"invert", "gaussian+invert"}));
  EXPECT_EQ(passes_of("cas,bloom"), (Names{"cas+bloom", "bloom"}));
}

TEST(Fusion, AHistogramLeavesNoPictureSoTheStagesBeforeItRunAgain) {
  EXPECT_EQ(passes_of("invert,auto_exposure"),
            (Names{"invert+auto_exposure", "auto_exposure", "invert+auto_exposure"}));
}

TEST(Fusion, APassHoldsTenPixelStages) {
  std::string chain = "invert";
  for (int i = 1; i < 10; ++i) chain += ",invert";
  EXPECT_EQ(passes_of(chain).size(), 1);
  EXPECT_EQ(passes_of(chain + ",invert").size(), 2);
}

TEST(Fusion, CanBeSwitchedOff) {
  EXPECT_EQ(passes_of("cas,invert", {.fuse = false}), (Names{"cas", "invert"}));
}

TEST(Fusion, ATapNeedsAStreamAndLeavesTheOutputToAnotherPass) {
  EXPECT_EQ(passes_of("cas,tap:name=t"), (Names{"cas", "tap", "copy"}));
  EXPECT_TRUE(graph_of("tap:name=t").needs_stream());
  EXPECT_FALSE(graph_of("tap:name=t").has_user_code());
  EXPECT_FALSE(graph_of("cas").needs_stream());
  EXPECT_TRUE(needs_stream(chain_of("cas,tap:name=t")));
  EXPECT_FALSE(needs_stream(chain_of("cas,tap:name=t:enabled=false")));
  EXPECT_FALSE(has_user_code(chain_of("cas,tap:name=t")));
}

TEST(Fusion, FitAddsAPassOnlyWhereTheSizesDiffer) {
  const GraphOptions fit{.fit = kFrame.size()};
  EXPECT_EQ(graph_of("resize:scale=0.5").output.size(), (Extent{64, 32}));
  EXPECT_EQ(graph_of("resize:scale=0.5", fit).output, kFrame);
  EXPECT_EQ(passes_of("resize:scale=0.5", fit), (Names{"resize", "fit"}));
  EXPECT_EQ(passes_of("resize:scale=0.5,resize:scale=2", fit), (Names{"resize", "resize"}));
  EXPECT_EQ(passes_of("none", fit), Names{});
  EXPECT_EQ(passes_of("none", {.fit = Extent{256, 128}}), Names{"fit"});
}

TEST(TransientMemory, AnyNumberOfPassesTakeTurnsOnTwoPictures) {
  EXPECT_EQ(graph_of("cas").transient_bytes, 0);
  EXPECT_EQ(graph_of("cas,cas").transient_bytes, kHalfPicture);
  EXPECT_EQ(graph_of("cas,cas,cas,cas,cas,cas").transient_bytes, 2 * kHalfPicture);
  // On floats bloom has two halves, and the second reads what the first read.
  const FrameFormat floats{kFrame.width, kFrame.height, PixelFormat::rgba32f};
  EXPECT_EQ(make_graph(chain_of("cas,bloom,cas,bloom,cas"), floats, {}).transient_bytes,
            3 * floats.byte_size());
}

TEST(TransientMemory, ImagesOfDifferentSizesShareIt) {
  EXPECT_EQ(graph_of("cas,resize:scale=0.5,cas,cas,cas").transient_bytes, kHalfPicture + kHalfPicture / 4);
}

TEST(TransientMemory, NoPassWritesOverWhatIsStillToBeRead) {
  const Graph graph = graph_of(
      "cas,resize:scale=2,bloom,tap:name=t,crop:width=9,auto_exposure,unsharp,"
      "resize:width=300:height=7:method=lanczos,temporal,bloom,cas");
  std::vector<size_t> owners(graph.transient_bytes);
  std::vector<bool> written(graph.images.size());
  const auto bytes_of = [&](size_t image) {
    return std::span(owners).subspan(graph.images[image].offset, graph.images[image].format.byte_size());
  };
  int reads = 0;
  for (const Pass& pass : graph.passes) {
    std::vector<size_t> used;
    for (const Slot& slot : pass.slots) {
      if (slot.names_image() && graph.images[slot.index].lifetime == Lifetime::transient)
        used.push_back(slot.index);
    }
    for (const size_t image : used) {
      if (!written[image]) std::ranges::fill(bytes_of(image), image);
      written[image] = true;
    }
    for (const size_t image : used) {
      EXPECT_EQ(std::ranges::count(bytes_of(image), image), std::ssize(bytes_of(image))) << pass.name;
      ++reads;
    }
  }
  EXPECT_GT(reads, 20);
}

bool keeps_graph(const std::string& before, const std::string& after) {
  const Chain held = chain_of(before);
  return make_graph(held, kFrame).parameters_for(chain_of(after)) != nullptr;
}

TEST(ParametersFor, NewValuesKeepTheGraph) {
  EXPECT_TRUE(keeps_graph("cas,vignette", "cas:sharpness=0.1,vignette:strength=0.9"));
  EXPECT_TRUE(keeps_graph("temporal,tap:name=t", "temporal:strength=0.1,tap:name=t"));
  EXPECT_TRUE(keeps_graph("lens:k1=0.1,bloom:sigma=5", "lens:k1=0.2,bloom:sigma=6"));
  EXPECT_TRUE(keeps_graph("crop:width=8", "crop:x=50:width=8"));
}

TEST(ParametersFor, AnotherStructureDoesNot) {
  EXPECT_FALSE(keeps_graph("cas", "cas,cas"));
  EXPECT_FALSE(keeps_graph("cas,vignette:strength=0", "cas,vignette"));
  EXPECT_FALSE(keeps_graph("gaussian:sigma=1", "gaussian:sigma=10"));
  EXPECT_FALSE(keeps_graph("resize:scale=2", "resize:scale=2.01"));
  EXPECT_FALSE(keeps_graph("tap:name=t", "tap:name=u"));
  EXPECT_FALSE(keeps_graph("tap:name=t", "tap:name=t:buffers=3"));
}

/// A stream of frames whose pixels are all the same gray.
class Frames {
 public:
  /// Returns the middle pixel's red.
  float run(HostExecutor& executor, float gray, const Parameters* parameters = nullptr) {
    std::vector<Texel> source(9, {{gray, gray, gray}, 1}), target(9);
    // Neighbours far apart, so that temporal does not clamp its history.
    source.front().color = {0, 0, 0};
    source.back().color = {1, 1, 1};
    executor.run(host_view(source.data(), 3 * sizeof(Texel), kFormat.pixels),
                 host_view(target.data(), 3 * sizeof(Texel), kFormat.pixels), {count_, count_},
                 parameters != nullptr ? *parameters : *executor.graph().parameters);
    ++count_;
    return target[4].color.r;
  }

  static Graph graph(const std::string& chain) { return make_graph(chain_of(chain), kFormat); }

 private:
  static constexpr FrameFormat kFormat{3, 3, PixelFormat::rgba32f};
  Word count_ = 0;
};

constexpr const char* kHalfAverage = "temporal:threshold=2:strength=0.5";

TEST(ParametersFor, ANewBlockBringsItsTablesAndKeepsTheHistory) {
  Frames frames;
  HostExecutor executor(Frames::graph(kHalfAverage));
  EXPECT_FLOAT_EQ(frames.run(executor, 0.8F), 0.8F);
  const auto quarter = executor.graph().parameters_for(chain_of("temporal:threshold=2:strength=0.25"));
  EXPECT_FLOAT_EQ(frames.run(executor, 0.4F, quarter.get()), 0.5F);

  HostExecutor dim(Frames::graph("tonemap:source_peak=400")),
      dimmer(Frames::graph("tonemap:source_peak=4000"));
  const auto other = dim.graph().parameters_for(chain_of("tonemap:source_peak=4000"));
  const float own = frames.run(dim, 1);
  EXPECT_EQ(frames.run(dim, 1, other.get()), frames.run(dimmer, 1));
  EXPECT_NE(frames.run(dimmer, 1), own);
  EXPECT_EQ(frames.run(dim, 1), own);
}

TEST(History, ASuccessorKeepsWhatItHasInCommonAndStartsTheRest) {
  Frames frames;
  auto first =
      std::make_unique<HostExecutor>(Frames::graph(formatted("{},temporal:strength=0", kHalfAverage)));
  frames.run(*first, 0.8F);
  HostExecutor second(Frames::graph(formatted("{0},{0}", kHalfAverage)), first.get());
  first.reset();
  EXPECT_FLOAT_EQ(frames.run(second, 0.4F), 0.6F);
  EXPECT_FLOAT_EQ(frames.run(second, 0.2F), 0.5F);
}

TEST(History, OfAPredecessorThatNeverRanIsNotUsed) {
  Frames frames;
  HostExecutor plain(Frames::graph("invert"));
  frames.run(plain, 0.8F);
  const HostExecutor idle(Frames::graph(kHalfAverage), &plain);
  HostExecutor last(Frames::graph(formatted("{},invert", kHalfAverage)), &idle);
  EXPECT_FLOAT_EQ(frames.run(last, 0.25F), 0.75F);
}

std::string kernel_file(const std::string& text) {
  std::ofstream("unit.cu") << text;
  return "kernel:file=unit.cu";
}

TEST(KernelFile, IsAPassWithItsValuesInTheArguments) {
  const std::string entry =
      kernel_file(R"(CUPOST_FLOAT(gain, 1, 0, 2); CUPOST_BLOCK(8, 4); CUPOST_TILE(16, 4);
      __global__ void process(cupost::Frame frame) { frame.write(0, 0, frame.input(0, 0) * gain); })");
  const Chain chain = chain_of("resize:scale=0.5," + entry);
  const Graph graph = make_graph(chain, kFrame);
  EXPECT_TRUE(graph.has_user_code() && has_user_code(chain));
  EXPECT_FALSE(graph.needs_stream() || needs_stream(chain));
  EXPECT_EQ(graph.passes.back().launch.grid, (Extent{4, 8}));

  const auto parameters = graph.parameters_for(chain_of("resize:scale=0.5," + entry + ":gain=0.25"));
  ASSERT_TRUE(parameters);
  struct {
    detail::KernelArguments arguments;
    float gain;
  } launch{};
  ASSERT_EQ(parameters->arguments.back().size(), sizeof launch);
  std::memcpy(&launch, parameters->arguments.back().data(), sizeof launch);
  EXPECT_EQ(launch.gain, 0.25F);
  EXPECT_EQ(launch.arguments.width, 64);
}

TEST(KernelFile, WhoseLaunchBoundsRuleOutItsBlockIsRefused) {
  const Chain chain = chain_of(kernel_file(R"(CUPOST_INT(x, 1, 0, 2);
      __global__ void __launch_bounds__(128) process(cupost::Frame frame) { frame.write(x, 0, {}); })"));
  try {
    chain.front().asset->module()->code([] { return 90; });
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("allow 128 threads"), std::string::npos) << error.what();
  }
}

TEST(KernelFile, UsageIsThatOfItsOwnEntries) {
  const std::string log =
      "ptxas info    : Compiling entry function 'other' for 'sm_90'\n"
      "ptxas info    : Used 255 registers, used 1 barriers, 40000 bytes smem\n"
      "ptxas info    : Compiling entry function 'mine' for 'sm_90'\n"
      "ptxas info    : Used 73 registers, used 1 barriers, 24580 bytes smem, 400 bytes cmem[0]\n";
  const kernel_files::Usage usage = kernel_files::read_usage(log, "", {"mine"});
  EXPECT_EQ(usage.shared_bytes, 24580);
  EXPECT_EQ(usage.most_threads, 768);
  EXPECT_THROW(kernel_files::read_usage(log, "", {"absent"}), Error);
}

}  // namespace
}  // namespace cupost
