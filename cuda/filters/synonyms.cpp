#include "cuda/filters/synonyms.hpp"

#include <algorithm>
#include <array>

#include "common/spelling.hpp"
#include "common/text.hpp"
#include "cuda/filters/registry.hpp"

namespace cupost {
namespace {

struct Synonyms {
  const char* filter;
  const char* words;
};

constexpr std::array kSynonyms{
    Synonyms{"ambient_occlusion", "ao ssao hbao mxao"},
    Synonyms{"auto_exposure", "eyeadaption eyeadaptation"},
    Synonyms{"bilateral", "denoise surfaceblur"},
    Synonyms{"bloom", "glow"},
    Synonyms{"cas", "sharpen sharpness sharpening adaptivesharpen"},
    Synonyms{"chromatic_aberration", "ca prism"},
    Synonyms{"colorblind", "daltonize colourblind"},
    Synonyms{"depth_of_field", "dof bokeh cinematicdof"},
    Synonyms{"flip", "mirror"},
    Synonyms{"fog", "haze depthhaze"},
    Synonyms{"gaussian", "blur"},
    Synonyms{"grade", "brightness contrast gamma colourfulness colorfulness whitebalance"},
    Synonyms{"grain", "filmgrain noise"},
    Synonyms{"grayscale", "greyscale monochrome"},
    Synonyms{"invert", "negative"},
    Synonyms{"lens", "distortion fisheye"},
    Synonyms{"lut", "multilut cube"},
    Synonyms{"outline", "cartoon toon"},
    Synonyms{"show_depth", "displaydepth depth"},
    Synonyms{"smaa", "aa"},
    Synonyms{"unsharp", "lumasharpen clarity"},
    Synonyms{"upscale", "fsr superresolution"},
};

/// LiftGammaGain is lift_gamma_gain.
std::string letters_of(std::string_view name) {
  std::string letters = lowered(abridged(name));
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  return letters;
}

}  // namespace

std::string filter_suggestion(std::string_view typed, std::vector<std::string> others) {
  for (const FilterType& type : filter_types()) others.push_back(type.name);
  const std::string word = letters_of(typed);
  const auto meant = [](const std::string& name) { return formatted("did you mean \"{}\"?", name); };
  for (size_t slips = 0; slips <= std::min<size_t>(word.size() / 4, 2); ++slips) {
    const auto fits = [&](std::string_view name) { return edit_distance(word, letters_of(name)) <= slips; };
    if (const auto name = std::ranges::find_if(others, fits); name != others.end()) return meant(*name);
    for (const auto& [filter, words] : kSynonyms) {
      if (std::ranges::any_of(split(words, ' '), fits)) return meant(filter);
    }
    for (const FilterType& type : filter_types()) {
      const auto parameter = std::ranges::find_if(type.parameters, fits, &Parameter::name);
      if (parameter != type.parameters.end())
        return formatted("{} It has the parameter \"{}\"", meant(type.name), parameter->name);
    }
  }
  return suggestion(typed, others);
}

}  // namespace cupost
