#include "layer/config/vulkan_names.hpp"

#include <array>

#include "cuda/base/text.hpp"

namespace cupost {
namespace {

struct NamedFormat {
  VkFormat format;
  const char* name;
};

// clang-format off
#define FORMAT(name) NamedFormat{VK_FORMAT_##name, #name}
constexpr std::array kFormats = {
    FORMAT(R8_UNORM), FORMAT(R8_UINT), FORMAT(R8_SRGB), FORMAT(R8G8_UNORM), FORMAT(R8G8_UINT),
    FORMAT(R8G8_SRGB), FORMAT(R8G8B8A8_UNORM), FORMAT(R8G8B8A8_SNORM), FORMAT(R8G8B8A8_UINT),
    FORMAT(R8G8B8A8_SINT), FORMAT(R8G8B8A8_SRGB), FORMAT(B8G8R8A8_UNORM), FORMAT(B8G8R8A8_UINT),
    FORMAT(B8G8R8A8_SRGB), FORMAT(R16_UNORM), FORMAT(R16_UINT), FORMAT(R16_SFLOAT), FORMAT(R16G16_UNORM),
    FORMAT(R16G16_UINT), FORMAT(R16G16_SFLOAT), FORMAT(R16G16B16A16_UNORM), FORMAT(R16G16B16A16_SNORM),
    FORMAT(R16G16B16A16_UINT), FORMAT(R16G16B16A16_SINT), FORMAT(R16G16B16A16_SFLOAT), FORMAT(R32_UINT),
    FORMAT(R32_SFLOAT), FORMAT(R32G32_UINT), FORMAT(R32G32_SFLOAT), FORMAT(R32G32B32A32_UINT),
    FORMAT(R32G32B32A32_SINT), FORMAT(R32G32B32A32_SFLOAT), FORMAT(R8G8B8_UNORM), FORMAT(R8G8B8_SRGB),
    FORMAT(B8G8R8_UNORM), FORMAT(B8G8R8_SRGB), FORMAT(R32G32B32_SFLOAT), FORMAT(A8B8G8R8_UNORM_PACK32),
    FORMAT(A8B8G8R8_SRGB_PACK32), FORMAT(A2R10G10B10_UNORM_PACK32), FORMAT(A2B10G10R10_UNORM_PACK32),
    FORMAT(A2B10G10R10_UINT_PACK32), FORMAT(R5G6B5_UNORM_PACK16), FORMAT(B5G6R5_UNORM_PACK16),
    FORMAT(B10G11R11_UFLOAT_PACK32), FORMAT(E5B9G9R9_UFLOAT_PACK32), FORMAT(D16_UNORM),
    FORMAT(X8_D24_UNORM_PACK32), FORMAT(D32_SFLOAT), FORMAT(S8_UINT), FORMAT(D16_UNORM_S8_UINT),
    FORMAT(D24_UNORM_S8_UINT), FORMAT(D32_SFLOAT_S8_UINT), FORMAT(G8_B8R8_2PLANE_420_UNORM),
    FORMAT(G8_B8_R8_3PLANE_420_UNORM),
};
#undef FORMAT
// clang-format on

/// In the order of their bits.
constexpr std::array kUsages = {"transfer_src",
                                "transfer_dst",
                                "sampled",
                                "storage",
                                "color_attachment",
                                "depth_stencil_attachment",
                                "transient_attachment",
                                "input_attachment"};

std::string bare_name(std::string_view name, std::string_view prefix, std::string_view suffix) {
  std::string bare = lowered(name);
  if (bare.starts_with(prefix)) bare.erase(0, prefix.size());
  if (bare.ends_with(suffix)) bare.resize(bare.size() - suffix.size());
  return bare;
}

}  // namespace

std::string format_name(VkFormat format) {
  for (const NamedFormat& known : kFormats) {
    if (known.format == format) return known.name;
  }
  return formatted("{}", static_cast<int>(format));
}

std::optional<VkFormat> find_format(std::string_view name) {
  const std::string wanted = bare_name(name, "vk_format_", "_pack32");
  for (const NamedFormat& known : kFormats) {
    if (bare_name(known.name, "", "_pack32") == wanted) return known.format;
  }
  return std::nullopt;
}

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const NamedFormat& known : kFormats) names.emplace_back(known.name);
  return names;
}

std::vector<std::string> usage_names(VkImageUsageFlags usage) {
  std::vector<std::string> names;
  for (size_t bit = 0; bit < kUsages.size(); ++bit) {
    if ((usage >> bit & 1U) != 0) names.emplace_back(kUsages[bit]);
  }
  return names;
}

std::optional<VkImageUsageFlags> find_usage(std::string_view name) {
  const std::string wanted = bare_name(name, "vk_image_usage_", "_bit");
  for (size_t bit = 0; bit < kUsages.size(); ++bit) {
    if (wanted == kUsages[bit]) return 1U << bit;
  }
  return std::nullopt;
}

}  // namespace cupost
