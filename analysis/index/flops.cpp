#include "analysis/index/flops.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/names/traits.h"
#include "base/text.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

using Shape = std::vector<std::int64_t>;
using Flops = std::optional<double>;

double product(const Shape& shape, std::size_t first = 0) {
  double result = 1;
  for (std::size_t i = first; i < shape.size(); ++i) result *= static_cast<double>(shape[i]);
  return result;
}

// [..., M, K] by [..., K, N], or by a vector.
Flops matrix_product(const InputArgs& inputs, std::size_t first) {
  const Shape left = inputs.shape(first);
  const Shape right = inputs.shape(first + 1);
  if (left.size() < 2 || right.empty()) return {};
  const bool is_vector = right.size() == 1;
  if (left.back() != right[right.size() - (is_vector ? 1 : 2)]) return {};
  // FP4 packs two values into an element, and a shape counts elements.
  const double values_per_element = contains(inputs.types.item(first), "Float4_e2m1fn_x2") ? 2 : 1;
  return 2 * product(left) * values_per_element * static_cast<double>(is_vector ? 1 : right.back());
}

// Each element of the smaller side takes one multiply-add for each weight of a filter.
Flops filter_products(const Shape& small_side, const Shape& weight) {
  if (weight.size() < 3 || small_side.size() != weight.size() || small_side[1] != weight[0])
    return {};
  return 2 * product(small_side) * product(weight, 1);
}

// Stride, padding and dilation follow the input, the weight and the bias.
Flops convolution(const InputArgs& inputs, std::size_t transposed_at) {
  const Shape input = inputs.shape(0);
  const Shape weight = inputs.shape(1);
  if (inputs.values.item(transposed_at) == "True") return filter_products(input, weight);
  if (weight.size() < 3 || input.size() != weight.size()) return {};
  const std::array settings = {integer_list(inputs.values.item(3)),
                               integer_list(inputs.values.item(4)),
                               integer_list(inputs.values.item(5))};
  if (std::ranges::any_of(settings, &Shape::empty)) return {};
  double outputs = static_cast<double>(input[0]) * static_cast<double>(weight[0]);
  for (std::size_t axis = 2; axis < input.size(); ++axis) {
    const auto setting = [&](std::size_t which) {
      return static_cast<double>(settings[which][std::min(axis - 2, settings[which].size() - 1)]);
    };
    const double reach = setting(2) * static_cast<double>(weight[axis] - 1) + 1;
    const double room = static_cast<double>(input[axis]) + 2 * setting(1) - reach;
    if (setting(0) <= 0 || room < 0) return {};
    outputs *= std::floor(room / setting(0)) + 1;
  }
  return 2 * outputs * product(weight, 1);
}

// The gradients of the input and of the weight each cost as much as the forward pass.
Flops convolution_backward(const InputArgs& inputs, std::size_t mask_at) {
  const Flops once =
      filter_products(inputs.shape(inputs.values.item(7) == "True" ? 1 : 0), inputs.shape(2));
  const JsonList mask{inputs.values.item(mask_at)};
  if (!once || mask.item(1).empty()) return {};
  return *once * ((mask.item(0) == "True" ? 1 : 0) + (mask.item(1) == "True" ? 1 : 0));
}

Flops convolution_input_gradient(const InputArgs& inputs, std::size_t first) {
  return filter_products(inputs.shape(first), inputs.shape(first + 1));
}

// Where the diagonal of a causal mask ends when the query and the key differ in length. With the
// lower right, which is the flash kernels' choice, the last query sees every key.
enum class Corner { UpperLeft, LowerRight };

// Query, key and value are [..., length, width]. A causal mask leaves out the scores above the
// diagonal.
Flops attention_from(const InputArgs& inputs, std::size_t first, std::size_t causal_at,
                     Corner corner) {
  const Shape query = inputs.shape(first);
  const Shape key = inputs.shape(first + 1);
  const Shape value = inputs.shape(first + 2);
  const std::string causal = inputs.values.item(causal_at);
  if (query.size() < 2 || key.size() != query.size() || value.size() != query.size() ||
      query.back() != key.back() || (causal != "True" && causal != "False"))
    return {};
  const Shape heads(query.begin(), query.end() - 2);
  const auto rows = static_cast<double>(query[heads.size()]);
  const auto columns = static_cast<double>(key[heads.size()]);
  const double side = std::min(rows, columns);
  const double unmasked = (corner == Corner::UpperLeft ? rows : columns) * side - side * side / 2;
  const double scores = causal == "True" ? unmasked : rows * columns;
  return 2 * product(heads) * scores *
         (static_cast<double>(query.back()) + static_cast<double>(value.back()));
}

template <Corner corner>
Flops attention(const InputArgs& inputs, std::size_t causal_at) {
  return attention_from(inputs, 0, causal_at, corner);
}

// Five products to the forward pass's two, since the scores are computed again.
template <Corner corner>
Flops attention_backward(const InputArgs& inputs, std::size_t causal_at) {
  const Flops forward = attention_from(inputs, 1, causal_at, corner);
  return forward ? Flops(*forward * 2.5) : forward;
}

struct Formula {
  std::string_view op;
  Flops (*count)(const InputArgs&, std::size_t);
  std::size_t position;  // Of the input that the function's parameter names.
};

constexpr std::size_t kAbsent = SIZE_MAX;
constexpr std::array<Formula, 24> kFormulas = {{
    {"mm", matrix_product, 0},
    {"bmm", matrix_product, 0},
    {"mv", matrix_product, 0},
    {"_scaled_mm", matrix_product, 0},
    {"_scaled_mm_v2", matrix_product, 0},
    {"addmm", matrix_product, 1},
    {"_addmm_activation", matrix_product, 1},
    {"baddbmm", matrix_product, 1},
    {"addbmm", matrix_product, 1},
    {"addmv", matrix_product, 1},
    {"conv1d", convolution, kAbsent},
    {"conv2d", convolution, kAbsent},
    {"conv3d", convolution, kAbsent},
    {"convolution", convolution, 6},
    {"_convolution", convolution, 6},
    {"convolution_backward", convolution_backward, 10},
    {"cudnn_convolution_backward_input", convolution_input_gradient, 1},
    {"scaled_dot_product_attention", attention<Corner::UpperLeft>, 5},
    {"_scaled_dot_product_flash_attention", attention<Corner::LowerRight>, 4},
    {"_scaled_dot_product_efficient_attention", attention<Corner::UpperLeft>, 6},
    {"_scaled_dot_product_cudnn_attention", attention<Corner::UpperLeft>, 6},
    {"_scaled_dot_product_flash_attention_backward", attention_backward<Corner::LowerRight>, 11},
    {"_scaled_dot_product_efficient_attention_backward", attention_backward<Corner::UpperLeft>, 11},
    {"_scaled_dot_product_cudnn_attention_backward", attention_backward<Corner::UpperLeft>, 14},
}};

}  // namespace

FlopCounter::FlopCounter(const Timeline& timeline) : timeline_(timeline) {
  formula_.reserve(timeline.symbols.size());
  for (const Symbol& symbol : timeline.symbols) {
    const std::string_view name = timeline.strings[symbol.name];
    const auto* found = has_trait(name, Trait::AtenOp) && owns_work(symbol.kind)
                            ? std::ranges::find(kFormulas, without_aten(name), &Formula::op)
                            : kFormulas.end();
    formula_.push_back(found == kFormulas.end()
                           ? kNoFormula
                           : static_cast<std::uint8_t>(found - kFormulas.begin()));
  }
}

std::optional<double> FlopCounter::of(EventId op) {
  if (!has_formula(op)) return {};
  const std::uint8_t index = formula_[index_of(timeline_.events.symbol[op])];
  const ArgSetId set = timeline_.args.set_of(timeline_.events.args[op]);
  const auto [entry, is_new] = known_.try_emplace(std::uint64_t{index} << 32 | index_of(set));
  if (!is_new) return entry->second;
  const Flops flops =
      kFormulas[index].count(read_args<InputArgs>(timeline_, op), kFormulas[index].position);
  if (flops && *flops >= 0 && *flops < 1e30) entry->second = flops;
  return entry->second;
}

}  // namespace warpsight
