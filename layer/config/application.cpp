#include "layer/config/application.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cuda/base/files.hpp"
#include "layer/config/keys.hpp"
#include "layer/config/locations.hpp"
#include "layer/config/spelling.hpp"

namespace cupost {
namespace {

constexpr std::array kCompositors = {
    "gamescope", "gamescope-wl", "kwin_wayland", "kwin_x11",     "gnome-shell",   "mutter",  "sway",
    "hyprland",  "weston",       "cosmic-comp",  "niri",         "labwc",         "wayfire", "river",
    "cage",      "xwayland",     "xorg",         "vrcompositor", "monado-service"};

constexpr size_t kLongestGlob = 1024;

bool fits(const std::string& glob, const std::string& name) {
  // Equality counts too, for a name with brackets in it.
  const std::string pattern = lowered(glob);
  const std::string text = lowered(name);
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

std::vector<std::string> first_arguments() {
  std::array<char, 8192> buffer{};
  const UniqueFd file(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC));
  const ssize_t size = file ? read(file.get(), buffer.data(), buffer.size()) : 0;
  return split({buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))}, '\0');
}

}  // namespace

std::string executable_name() {
  std::string program = name_of(program_path());
  // Wine's loader puts the Windows path in place of its own name, or has it as an argument before then.
  for (const std::string& argument : first_arguments()) {
    if (lowered(argument).ends_with(".exe")) return argument.substr(argument.find_last_of("/\\") + 1);
    if (!program.starts_with("wine")) break;
  }
  return program;
}

bool is_compositor(const Application& application) {
  return std::ranges::count(kCompositors, lowered(application.executable)) > 0 ||
         application.name == "gamescope" || application.engine == "wlroots";
}

ProfileFit profile_fit(const Field& match, const Application& application) {
  if (!match.is_object()) return ProfileFit::none;
  const std::vector<std::string> known = names_of(keys::application_match());
  match.allow_keys(known);
  const std::array names = {&application.executable, &application.name, &application.engine};
  bool all_fit = true;
  bool is_named = false;
  for (size_t index = 0; index < names.size(); ++index) {
    const std::optional<Field> globs = match.member(known[index]);
    if (!globs) continue;
    bool one_fits = false;
    for (const Field& field : globs->one_or_more()) {
      const std::optional<std::string> glob = field.text();
      if (!glob) continue;
      if (glob->size() > kLongestGlob) {
        field.error("is longer than the limit of {} bytes", kLongestGlob);
      } else if (index == 0 && glob->find_first_of("/\\") != std::string::npos) {
        field.error("must be the program's name without its folder");
      } else if (fits(*glob, *names[index])) {
        one_fits = true;
        is_named = is_named || *glob != "*";
      }
    }
    all_fit = all_fit && one_fits;
  }
  if (!all_fit) return ProfileFit::none;
  return is_named ? ProfileFit::named : ProfileFit::any;
}

}  // namespace cupost
