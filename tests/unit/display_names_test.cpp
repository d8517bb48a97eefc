#include <gtest/gtest.h>

#include "common/text.hpp"
#include "tools/vulkan_client/names.hpp"

namespace cupost::client {
namespace {

TEST(DisplayNames, TakesFormatsAsPeopleTypeThem) {
  for (const char* name : {"B8G8R8A8_SRGB", "b8g8r8a8_srgb", "VK_FORMAT_B8G8R8A8_SRGB"}) {
    EXPECT_EQ(parse_format(name), VK_FORMAT_B8G8R8A8_SRGB) << name;
  }
}

TEST(DisplayNames, RefusesWhatIsNoSize) {
  for (const char* text :
       {"", "x", "640", "640x", "0x480", "-1x480", "640x480x3", "16385x1", "4294967297x1"}) {
    EXPECT_THROW(parse_size(text), Error) << text;
  }
}

}  // namespace
}  // namespace cupost::client
