# It is header-only, and has no pkg-config file.
cpp.has_header('protozero/pbf_reader.hpp', required: true)

onnx_sources = files(
  'arithmetic.cpp', 'call.cpp', 'constant.cpp', 'file.cpp', 'folding.cpp', 'graph_reader.cpp', 'idioms.cpp',
  'import.cpp', 'model_builder.cpp', 'normalizing.cpp', 'operands.cpp', 'probes.cpp', 'rearranging.cpp',
  'resizing.cpp', 'tensor_decoder.cpp', 'view.cpp', 'windows.cpp')
