// A network's passes on the processor. They read the same arguments and weights as the GPU's, and sum in
// single precision.
#pragma once

#include "cuda/filters/network/kernels/convolution.hpp"
#include "cuda/filters/network/kernels/operators.hpp"
#include "cuda/filters/network/kernels/pictures.hpp"
#include "cuda/graph/pass.hpp"

namespace cupost::network {

HostKernel host_kernel(const LoadArguments& arguments);
HostKernel host_kernel(const StoreArguments& arguments);
HostKernel host_kernel(const ConvolutionArguments& arguments);
HostKernel host_kernel(const StripArguments& arguments);

/// For each of operators.hpp.
template <class Operator>
HostKernel host_operator(const Operator& operation);

}  // namespace cupost::network
