#include "analysis/names/kernel_classes.h"

#include <algorithm>

#include "analysis/gpu_activity.h"
#include "analysis/names/name_marks.h"

namespace warpsight {

std::string_view kernel_class(std::string_view name, Kind kind) {
  if (kind != Kind::Kernel) return "Copies and memsets";
  if (is_collective(name)) return "Communication";
  const std::string lower = to_lower(name);
  const auto has = [&](std::initializer_list<std::string_view> marks) {
    return contains_any(lower, marks);
  };
  // The order matters: an attention kernel mentions softmax, and a convolution mentions gemm.
  if (has({"flash", "fmha", "attention", "attn", "sdpa"})) return "Attention";
  if (has({"nchwtonhwc", "nhwctonchw", "catarray", "direct_copy"})) return "Layout and indexing";
  if (has({"convol", "conv1d", "conv2d", "conv3d", "conv_", "fprop", "dgrad", "wgrad", "winograd",
           "implicit_gemm", "scudnn"}))
    return "Convolution";
  if (has({"gemm", "gemv", "matmul", "cijk_", "nvjet", "splitk"})) return "Matrix multiply";
  if (has({"batch_norm", "batchnorm", "layer_norm", "layernorm", "rms_norm", "rmsnorm",
           "group_norm", "groupnorm", "bn_fw", "bn_bw", "softmax"}))
    return "Normalisation";
  if (has({"multi_tensor_apply", "adam"})) return "Optimizer and foreach";
  if (has({"index", "gather", "scatter", "embedding", "transpose", "permute"}))
    return "Layout and indexing";
  if (has({"elementwise", "pointwise", "triton_poi"})) return "Elementwise";
  if (has({"reduce", "triton_red", "triton_per", "pool", "scan", "sort", "topk"}))
    return "Reduction and sorting";
  return "Other kernels";
}

std::string_view kernel_class(std::string_view short_name, std::string_view name, Kind kind) {
  const std::string_view found = kernel_class(short_name, kind);
  return found == "Other kernels" ? kernel_class(name, kind) : found;
}

std::vector<ClassTime> time_by_class(const OpTable& table) {
  std::vector<ClassTime> classes;
  for (const OpRow& row : table.rows) {
    if (!is_gpu_work(row.kind) || !row.gpu_self) continue;
    const std::string_view name = kernel_class(row.short_name, row.name, row.kind);
    auto total = std::ranges::find(classes, name, &ClassTime::name);
    if (total == classes.end()) total = classes.insert(total, {name, 0, 0});
    total->time += *row.gpu_self;
    total->calls =
        total->calls && row.calls ? std::optional(*total->calls + *row.calls) : std::nullopt;
  }
  std::ranges::stable_sort(classes, std::greater(), &ClassTime::time);
  return classes;
}

}  // namespace warpsight
