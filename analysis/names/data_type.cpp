#include "analysis/names/data_type.h"

#include <unordered_map>
#include <vector>

namespace warpsight {
namespace {

// Integers often count or index the data and bools mask it, so other types are likelier to be it.
enum class Likelihood { None, Index, Mask, Integer, Data };

struct DataType {
  std::string_view name;
  Likelihood likelihood = Likelihood::None;
};

using Spellings = std::unordered_map<std::string_view, DataType>;

Spellings known_spellings() {
  Spellings known;
  const auto add = [&known](Likelihood likelihood, std::string_view name,
                            std::initializer_list<std::string_view> others) {
    known[name] = {name, likelihood};
    for (const std::string_view other : others) known[other] = {name, likelihood};
  };
  using enum Likelihood;
  add(Data, "float", {"float2", "float4", "_Float32"});
  add(Data, "double", {"double2", "_Float64"});
  add(Data, "fp16", {"Half", "half", "__half", "__half2", "half_t", "_Float16", "float16"});
  add(Data, "bf16",
      {"BFloat16", "__nv_bfloat16", "__nv_bfloat162", "bfloat16_t", "bfloat16", "__bf16",
       "__hip_bfloat16", "hip_bfloat16"});
  add(Data, "tf32", {"tfloat32_t"});
  add(Data, "fp8_e4m3",
      {"Float8_e4m3fn", "Float8_e4m3fnuz", "__nv_fp8_e4m3", "float_e4m3_t", "__hip_fp8_e4m3"});
  add(Data, "fp8_e5m2",
      {"Float8_e5m2", "Float8_e5m2fnuz", "__nv_fp8_e5m2", "float_e5m2_t", "__hip_fp8_e5m2"});
  add(Data, "fp4", {"__nv_fp4_e2m1", "float_e2m1_t", "Float4_e2m1fn_x2"});
  add(Integer, "int8", {"signed char"});
  add(Integer, "uint8", {"unsigned char"});
  add(Integer, "int16", {"short"});
  add(Integer, "uint16", {"unsigned short"});
  add(Integer, "int", {});
  add(Integer, "int64", {"long", "long long", "__int64"});
  add(Mask, "bool", {});
  add(Index, "uint", {"unsigned int", "unsigned"});
  add(Index, "uint64", {"unsigned long", "unsigned long long", "unsigned __int64"});
  return known;
}

// PyTorch moves data of any type as so many bytes.
std::string_view opaque_name(std::string_view bytes) {
  for (const std::string_view name : {"1B", "2B", "4B", "8B", "16B"}) {
    if (name.substr(0, name.size() - 1) == bytes) return name;
  }
  return "bytes";
}

DataType classify(const Term& term) {
  static const Spellings known = known_spellings();
  const std::string_view inner = term.arguments.empty() ? "" : term.arguments[0].name;
  if (term.name == "OpaqueType") return {opaque_name(inner), Likelihood::Data};
  if (term.name == "complex") {
    return {inner == "double" ? "cdouble" : inner == "Half" ? "chalf" : "cfloat", Likelihood::Data};
  }
  const auto found = known.find(term.name);
  return found == known.end() ? DataType() : found->second;
}

// The first of the likeliest types at any depth.
DataType likeliest(const std::vector<Term>& terms);

DataType inside(const Term& term) {
  const DataType found = likeliest(term.arguments);
  // The parameter of a lambda that wraps another functor is only an index.
  return found.name.empty() && term.is_lambda ? likeliest(term.parameters) : found;
}

DataType likeliest(const std::vector<Term>& terms) {
  DataType best;
  for (const Term& term : terms) {
    if (term.is_constant) continue;
    DataType found = classify(term);
    if (found.name.empty()) found = inside(term);
    if (found.likelihood > best.likelihood) best = found;
    if (best.likelihood == Likelihood::Data) break;
  }
  return best;
}

}  // namespace

std::string_view data_type_name(const Term& term) {
  return classify(term).name;
}

std::string_view data_type_of(const Term& term) {
  const DataType found = inside(term);
  return found.likelihood == Likelihood::Index ? "" : found.name;
}

}  // namespace warpsight
