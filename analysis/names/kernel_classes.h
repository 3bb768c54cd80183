#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "storage/model/kind.h"

// What GPU work is for. docs/reference/classes.md gives the rules.
namespace warpsight {

inline constexpr std::string_view kAttention = "Attention";
inline constexpr std::string_view kCommunication = "Communication";
inline constexpr std::string_view kConvolution = "Convolution";
inline constexpr std::string_view kCopies = "Copies and memsets";
inline constexpr std::string_view kElementwise = "Elementwise";
inline constexpr std::string_view kLayout = "Layout and indexing";
inline constexpr std::string_view kMatrixMultiply = "Matrix multiply";
inline constexpr std::string_view kNormalisation = "Normalisation";
inline constexpr std::string_view kOptimizer = "Optimizer and foreach";
inline constexpr std::string_view kOtherKernels = "Other kernels";
inline constexpr std::string_view kReduction = "Reduction and sorting";
// The user's rules can add others.
inline constexpr std::array kKernelClasses = {
    kAttention,      kCommunication, kConvolution, kCopies,       kElementwise, kLayout,
    kMatrixMultiply, kNormalisation, kOptimizer,   kOtherKernels, kReduction};

// The class of some GPU work. The short name has lost the parameter types, which mislead; a cut
// name may need them all. `op` is the innermost op around the launch, and decides where the name
// says little. The text lasts as long as the process.
std::string_view kernel_class(std::string_view short_name, std::string_view name, Kind kind,
                              std::string_view op = {});
std::string_view kernel_class(std::string_view name, Kind kind);

// What an op says of its kernels, or nothing. Two ops that say the same give the same classes.
std::string_view class_of_op(std::string_view op);

// Whether a class is one of those that hold a model's FLOPs.
bool does_arithmetic(std::string_view of_class);

// Whether torch.compile generated a kernel, and named it after all the ops that feed it.
bool is_inductor_kernel(std::string_view name);

}  // namespace warpsight
