#include "storage/import/text/scan/notebook.h"

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

// Follows the parser's events, so that a notebook that is cut off still gives its first cells.
class CellReader final : public nlohmann::json::json_sax_t {
 public:
  explicit CellReader(const LineSplitter::Sink& sink) : sink_(sink) {}

  bool start_object(std::size_t /*size*/) override {
    keys_.emplace_back();
    return true;
  }
  bool key(std::string& name) override {
    keys_.back() = name;
    return true;
  }
  bool string(std::string& value) override {
    if (!in_cell()) return true;
    const std::string& name = keys_.back();
    if (name == "cell_type") is_code_ = value == "code";
    if (name == "source") source_ += value;
    if (keys_[1] == "outputs" && is_one_of(name, "text|text/plain")) output_ += value;
    return true;
  }
  bool end_object() override {
    // A stream can break off in mid-line and go on in the next output. A result cannot.
    if (keys_.size() == kCellDepth + 2 && !output_.empty()) output_ += '\n';
    if (keys_.size() == kCellDepth && in_cell()) end_cell();
    keys_.pop_back();
    return true;
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    end_cell();
    return false;
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const std::string& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_array(std::size_t /*size*/) override { return true; }
  bool end_array() override { return true; }

 private:
  static constexpr std::size_t kCellDepth = 2;

  bool in_cell() const { return keys_.size() >= kCellDepth && keys_[0] == "cells"; }

  void end_cell() {
    LineSplitter lines(sink_, ++cell_);
    lines.feed(is_code_ ? output_ : source_);
    lines.finish();
    source_.clear();
    output_.clear();
  }

  const LineSplitter::Sink& sink_;
  std::vector<std::string> keys_;  // The current key of each open object.
  std::int64_t cell_ = 0;
  bool is_code_ = true;
  std::string source_;
  std::string output_;
};

}  // namespace

bool is_notebook(std::string_view head) {
  return trim(head).starts_with('{') && contains_any(head, R"("cell_type"|"nbformat")");
}

bool split_notebook(std::string_view json, const LineSplitter::Sink& sink) {
  CellReader reader(sink);
  return nlohmann::json::sax_parse(valid_utf8(json), &reader);
}

}  // namespace warpsight::text
