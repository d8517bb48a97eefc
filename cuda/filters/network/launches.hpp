// The kernel and the grid for each kind of arguments, and what the host runs in their place.
#pragma once

#include "cuda/filters/network/kernels/convolution.hpp"
#include "cuda/filters/network/kernels/operators.hpp"
#include "cuda/filters/network/kernels/pictures.hpp"
#include "cuda/graph/pass.hpp"

namespace cupost::network {

/// All kernels for networks. It is apart from the built-in ones, so that other chains need not load it.
const std::shared_ptr<const Module>& kernels();

Launch launch_for(const LoadArguments& arguments);
Launch launch_for(const StoreArguments& arguments);
Launch launch_for(const ConvolutionArguments& arguments);
Launch launch_for(const StripArguments& arguments);

Launch launch_for_operator(const char* kernel, const Tensor& output, HostKernel host);

}  // namespace cupost::network
