#include "analysis/names/kernel_classes.h"

#include <algorithm>

#include "analysis/names/class_rules.h"
#include "analysis/names/communication.h"
#include "base/text.h"

namespace warpsight {
namespace {

struct Marks {
  std::string_view of_class;
  std::string_view words;  // In lower case, with spaces between them.
};

// The first line with a word in the name wins: an attention kernel mentions softmax, a convolution
// mentions gemm, and the kernel that fills the KV cache mentions flash.
constexpr Marks kKernelMarks[] = {
    {kLayout,
     "reshape_and_cache concat_and_cache store_kvcache set_kv_buffer set_mla_kv appendpagedkv "
     "kv_indices nchwtonhwc nhwctonchw catarray direct_copy reformatting"},
    {kAttention,
     "flash fmha attention attn sdpa pagedkv raggedkv withkvcache mergestate merge_state "
     "paged_decode mla_ _mla mha_ _fwd_grouped_kernel_stage _fwd_kernel_stage aiter::pa_"},
    {kConvolution,
     "convol conv1d conv2d conv3d conv_ miopenconv miopensp3asmconv fprop dgrad wgrad winograd "
     "implicit_gemm implicitgemm scudnn 16cudnn 88cudnn 84cudnn igemm_fwd igemm_bwd igemm_wrw "
     "im2col im2d2col col2im fft2d_r2c fft2d_c2r"},
    {kLayout, "finalize_matmul_scatter"},
    {kMatrixMultiply,
     "gemm gemv matmul mul_mat cijk_ nvjet splitk bmm_ scaled_mm marlin machete fused_moe_kernel "
     "fmoe _tensorop"},
    {kNormalisation,
     "batch_norm batchnorm layer_norm layernorm rms_norm rmsnorm group_norm groupnorm "
     "instance_norm bn_fw bn_bw bnforward bnbackward rowwisemoments gammabetabackward "
     "computeinternalgradients fusedparamscuda softmax"},
    {kElementwise, "hadamard rotary _rope rope_"},
    {kReduction, "gathertopk"},
    {kOptimizer, "multi_tensor_apply adam triton_for_"},
    {kLayout,
     "index indices gather scatter embedding transpose permut concat recat_ splittensor "
     "stackcuda bucketize upsample slice_fusion"},
    {kElementwise,
     "elementwise pointwise triton_poi act_and_mul silu gelu swiglu activation dropout "
     "vectorizedbroadcast subtensorop scalepackedtensor _quant quantize loop_"},
    {kReduction,
     "reduce triton_red triton_per pool scan sort topk radix kthcounts sampling argmax "
     "deviceselect routing moe_align moe_sum _sum_ nll_loss nllcriterion"},
};

constexpr Marks kOpMarks[] = {
    {kAttention, "attention ::mha_ ::flash_attn"},
    {kConvolution,
     "convolution ::conv1d ::conv2d ::conv3d ::conv_ _conv2d _conv3d ::_conv_ slow_conv"},
    {kMatrixMultiply,
     "::mm ::bmm ::addmm ::_addmm ::baddbmm ::addbmm ::addmv ::matmul ::linear ::_int_mm "
     "scaled_mm grouped_mm gemm"},
    {kNormalisation, "batch_norm layer_norm group_norm instance_norm rms_norm rmsnorm softmax"},
};

bool has_word(std::string_view name, std::string_view words) {
  while (!words.empty()) {
    const std::size_t end = std::min(words.find(' '), words.size());
    if (contains(name, words.substr(0, end))) return true;
    words.remove_prefix(std::min(end + 1, words.size()));
  }
  return false;
}

std::string_view class_by_name(std::string_view name) {
  // Of Inductor's kernels only a template holds the product. The others work on its operands.
  const bool is_template = name.starts_with("triton_tem_");
  const bool is_around_product = !is_template && is_inductor_kernel(name);
  std::string lower = to_lower(name);
  // FlashInfer is a library of many kinds of kernel.
  for (std::size_t at = 0; (at = lower.find("flashinfer", at)) != std::string::npos; ++at)
    lower[at] = ' ';
  for (const auto& [of_class, words] : kKernelMarks) {
    if (does_arithmetic(of_class) ? is_around_product : is_template) continue;
    if (has_word(lower, words)) return of_class;
  }
  return is_template ? kMatrixMultiply : kOtherKernels;
}

}  // namespace

bool does_arithmetic(std::string_view of_class) {
  return of_class == kAttention || of_class == kConvolution || of_class == kMatrixMultiply;
}

bool is_inductor_kernel(std::string_view name) {
  return name.starts_with("triton_") &&
         has_word(name.substr(0, 11), "_poi_ _red_ _per_ _tem_ _for_ _spl_ _mix_");
}

std::string_view class_of_op(std::string_view op) {
  // A range around a whole layer, such as "attention", says nothing of one kernel in it.
  if (!contains(op, "::") || contains(op, " ")) return {};
  const std::string lower = to_lower(op);
  for (const auto& [of_class, words] : kOpMarks) {
    if (has_word(lower, words)) return of_class;
  }
  return {};
}

std::string_view kernel_class(std::string_view short_name, std::string_view name, Kind kind,
                              std::string_view op) {
  if (kind != Kind::Kernel) return kCopies;
  if (const auto ruled = class_by_rule(name)) return *ruled;
  if (is_collective(name)) return kCommunication;
  // The short name of an Inductor kernel may have lost some of its ops.
  std::string_view found = class_by_name(is_inductor_kernel(name) ? name : short_name);
  const std::string_view of_op = class_of_op(op);
  if (found == kOtherKernels) found = of_op.empty() ? class_by_name(name) : of_op;
  // Libraries run many convolutions as a plain matrix product.
  return found == kMatrixMultiply && of_op == kConvolution ? kConvolution : found;
}

std::string_view kernel_class(std::string_view name, Kind kind) {
  return kernel_class(name, name, kind);
}

}  // namespace warpsight
