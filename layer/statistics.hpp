// The contents of the file that CUPOST_STATS names.
#pragma once

#include "layer/control/controlled.hpp"
#include "layer/routes/route.hpp"

namespace cupost {

std::string statistics_as_json(const DeviceStatus& device, const Counters& counters,
                               std::span<const PassTime> times);

}  // namespace cupost
