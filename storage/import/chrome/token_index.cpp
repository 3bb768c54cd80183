#include "storage/import/chrome/token_index.h"

#include <simdjson.h>

namespace warpsight::chrome {

static_assert(TokenIndex::kPadding >= simdjson::SIMDJSON_PADDING);

struct TokenIndex::Parser : simdjson::dom::parser {};

TokenIndex::TokenIndex() : parser_(std::make_unique<Parser>()) {}
TokenIndex::~TokenIndex() = default;

std::optional<TokenCursor> TokenIndex::enter_array(std::string_view json) {
  if (json.empty()) return std::nullopt;
  if (json.size() > parser_->capacity() &&
      parser_->allocate(json.size() + json.size() / 4) != simdjson::SUCCESS) {
    throw std::bad_alloc();
  }
  // simdjson leaves this stage public for benchmarks. cmake/Dependencies.cmake pins the versions.
  auto& stage = *parser_->implementation;
  if (stage.stage1(reinterpret_cast<const std::uint8_t*>(json.data()), json.size(),
                   simdjson::stage1_mode::regular) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  const std::uint32_t* first = stage.structural_indexes.get();
  const std::uint32_t* last = first + stage.n_structural_indexes - 1;
  if (json[*first] != '[' || json[*last] != ']') return std::nullopt;
  return TokenCursor(json.data(), first + 1, last);
}

}  // namespace warpsight::chrome
