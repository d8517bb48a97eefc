#include "layer/statistics.hpp"

#include "common/json.hpp"

namespace cupost {

std::string statistics_as_json(const DeviceStatus& device, const Counters& counters,
                               std::span<const PassTime> times) {
  Json passes = Json::array();
  for (const PassTime& time : times) {
    passes.children.push_back(Json::object({{"name", time.name}, {"microseconds", time.microseconds}}));
  }
  const auto count = [](uint64_t value) { return Json(Json::Kind::number, std::to_string(value)); };
  const Json all = Json::object({{"device", device.name},
                                 {"route", device.route},
                                 {"frames_filtered", count(device.frames_filtered)},
                                 {"frames_passed", count(device.frames_passed)},
                                 {"images", count(counters.images)},
                                 {"imports", count(counters.imports)},
                                 {"switches", count(counters.switches)},
                                 {"passes", passes}});
  return all.pretty();
}

}  // namespace cupost
