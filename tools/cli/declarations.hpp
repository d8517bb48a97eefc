// The filters' declarations, and instances of them, as JSON.
#pragma once

#include "common/json.hpp"
#include "cuda/graph/filter.hpp"

namespace cupost::cli {

Json json_of(const Parameter& parameter, const Value& value);

/// As the config's `filters` would hold it, without disabled filters and default values.
Json json_of(const Chain& chain);

/// As `cupost list --json` gives it.
Json json_of(const FilterType& type);

const char* name_of(Parameter::Kind kind);
bool has_range(const Parameter& parameter);

/// The JSON Schema of the config.
Json config_schema();

}  // namespace cupost::cli
