#include "layer/tracking/submit_analyzer.hpp"

#include <gtest/gtest.h>

namespace cupost::tracking {
namespace {

constexpr VkImageLayout kAttachment = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
constexpr VkImageLayout kSource = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;

class SubmitAnalysis : public testing::Test {
 protected:
  ImagePointer image(When when, VkImageUsageFlags usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                     uint32_t layers = 1) {
    const ImageFacts facts(
        {.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {4, 4, 1}, .arrayLayers = layers, .usage = usage});
    auto made = std::make_shared<TrackedImage>(VK_NULL_HANDLE, facts, Widening{usage});
    made->set_roles(
        {{&rigs_.emplace_back(rules_.emplace_back(OffscreenRule{.when = when})), std::nullopt, 0}});
    return made;
  }

  static ImageUse draw(const ImagePointer& image, Layers layers = {0, 1}) {
    return {image, layers, Access::write, kAttachment};
  }

  /// Four rows of 16 bytes, with a snapshot of its own that is never looked into.
  ReadBack read_back(const ImagePointer& image, VkDeviceSize offset = 0, VkDeviceSize pitch = 16) {
    const auto owner = std::make_shared<int>();
    return {image,
            0,
            {owner, reinterpret_cast<const Buffer*>(owner.get())},
            {ToBuffer{buffer_, offset, pitch, 16, 4}}};
  }

  static Recording recording(std::vector<RecordedCommand> commands) {
    return {.commands = std::move(commands)};
  }

  void play(std::vector<RecordedCommand> commands) {
    ++history_.batches;
    analyzer_.play(recording(std::move(commands)));
  }

  VkBuffer buffer_ = reinterpret_cast<VkBuffer>(this);
  std::deque<OffscreenRule> rules_;
  std::deque<CameraRig> rigs_;
  VulkanDevice vulkan_;
  Queue queue_{vulkan_, VK_NULL_HANDLE, 0, VK_QUEUE_GRAPHICS_BIT, false};
  SubmitHistory history_;
  SubmitAnalyzer analyzer_{history_, queue_, false};
};

TEST_F(SubmitAnalysis, ManyWritesLeaveOneFrameInTheLastLayout) {
  const ImagePointer color = image(When::submit);
  play({draw(color), draw(color), ImageUse{color, {0, 1}, Access::none, kSource}});
  const PendingFrames work = analyzer_.take_work();
  ASSERT_EQ(work.frames.size(), 1U);
  EXPECT_EQ(work.frames[0].layout, kSource);
  EXPECT_EQ(color->times_written, 1U);
  EXPECT_TRUE(analyzer_.take_work().is_empty());
}

TEST_F(SubmitAnalysis, OnlyWrittenLayersAreFrames) {
  const ImagePointer color = image(When::submit, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, 4);
  play({draw(color, {1, 3}), ImageUse{.image = color, .layers = {2, 1}, .discards = true}});
  const PendingFrames work = analyzer_.take_work();
  ASSERT_EQ(work.frames.size(), 2U);
  EXPECT_EQ(std::pair(work.frames[0].layer, work.frames[1].layer), std::pair(1U, 3U));
}

TEST_F(SubmitAnalysis, FilteringInPlaceWaitsForTheEndOfTheBatch) {
  const ImagePointer color = image(When::submit);
  play({draw(color)});
  EXPECT_FALSE(analyzer_.must_precede(recording({draw(color)}), false));
  EXPECT_TRUE(analyzer_.must_precede(recording({draw(color)}), true));
  EXPECT_FALSE(analyzer_.must_precede(recording({draw(image(When::submit))}), true));
  EXPECT_TRUE(analyzer_.take_work(false).is_empty());
  EXPECT_EQ(analyzer_.take_work().frames.size(), 1U);
}

TEST_F(SubmitAnalysis, AnImageThatShadersCanReadEndsItsBatch) {
  play({draw(image(When::submit))});
  EXPECT_FALSE(analyzer_.must_end_batch());
  play({draw(image(When::submit, VK_IMAGE_USAGE_SAMPLED_BIT))});
  EXPECT_TRUE(analyzer_.must_end_batch());
}

TEST_F(SubmitAnalysis, AShaderWriteBetweenTwoBarriersCountsOnce) {
  const ImagePointer storage = image(When::submit, VK_IMAGE_USAGE_STORAGE_BIT);
  const ImageUse before{
      .image = storage, .layers = {0, 1}, .layout = kGeneral, .precedes_shader_write = true};
  const ImageUse after{.image = storage, .layers = {0, 1}, .follows_shader_write = true};
  play({before, after});
  EXPECT_TRUE(analyzer_.take_work().is_empty());
  play({before, ShaderRun{}});
  EXPECT_EQ(analyzer_.take_work().frames.size(), 1U);
  play({after});
  EXPECT_TRUE(analyzer_.take_work().is_empty());
}

TEST_F(SubmitAnalysis, APresentRuleLeavesNothingAtTheSubmit) {
  const ImagePointer color = image(When::present);
  play({draw(color)});
  EXPECT_TRUE(analyzer_.take_work().is_empty());
  EXPECT_EQ(history_.unpresented, std::vector{color});
  EXPECT_EQ(color->progress.queue, &queue_);
}

TEST_F(SubmitAnalysis, AHeldReleaseFollowsItsFrameAtOnce) {
  const ImagePointer color = image(When::submit);
  play({draw(color),
        Release{color, {.oldLayout = kAttachment, .newLayout = kSource, .subresourceRange = kFirstLevel}}});
  const PendingFrames work = analyzer_.take_work(false);
  ASSERT_EQ(work.frames.size(), 1U);
  EXPECT_EQ(work.frames[0].layout, kAttachment);
  EXPECT_EQ(work.releases.size(), 1U);
  EXPECT_TRUE(color->progress.layers[0].released);
  EXPECT_EQ(color->progress.layers[0].layout, kSource);
}

TEST_F(SubmitAnalysis, AReadBackPrecedesOnlyWhatTouchesItsRows) {
  play({read_back(image(When::readback), 0, 32)});
  const auto reads = [&](VkDeviceSize offset, VkDeviceSize size) {
    return analyzer_.must_precede(recording({BufferUse{buffer_, offset, size, Access::read}}), false);
  };
  EXPECT_TRUE(reads(47, 1));
  EXPECT_FALSE(reads(48, 16));
  EXPECT_TRUE(reads(48, 17));
  EXPECT_FALSE(reads(112, 100));
}

TEST_F(SubmitAnalysis, ALaterWriteToTheDestinationIsNotUndone) {
  const ImagePointer color = image(When::readback);
  play({read_back(color), BufferUse{buffer_, 8, 4, Access::write}});
  EXPECT_TRUE(analyzer_.take_work().is_empty());
  EXPECT_NE(color->why_unfiltered(), nullptr);
}

TEST_F(SubmitAnalysis, AReadBackThatIsCoveredByALaterOneIsNotFiltered) {
  const ImagePointer second = image(When::readback);
  play({read_back(image(When::readback)), read_back(second)});
  const PendingFrames work = analyzer_.take_work();
  ASSERT_EQ(work.frames.size(), 1U);
  EXPECT_EQ(work.frames[0].image, second);
}

TEST_F(SubmitAnalysis, TwoFramesOfOneLayerTakeTwoSubmissions) {
  const ImagePointer first = image(When::readback);
  play({read_back(first), read_back(image(When::readback), 64), read_back(first, 128)});
  PendingFrames work = analyzer_.take_work();
  EXPECT_EQ(work.take_submission().frames.size(), 2U);
  EXPECT_EQ(work.take_submission().frames.size(), 1U);
  EXPECT_TRUE(work.is_empty());
}

TEST_F(SubmitAnalysis, ACopyReadsAResultOnlyAfterTheFiltering) {
  const ImagePointer color = image(When::submit);
  const ImageUse copy{
      .image = color, .layers = {0, 1}, .access = Access::read, .layout = kSource, .is_copied_out = true};
  play({draw(color), copy});
  EXPECT_FALSE(analyzer_.take_work().frames.at(0).has_reader);
  EXPECT_TRUE(analyzer_.results_read().empty());
  play({copy});
  EXPECT_EQ(analyzer_.results_read(), std::vector{color});
}

}  // namespace
}  // namespace cupost::tracking
