// The floor for a reader of traces: simdjson visits every field of every event, on one core, and
// nothing is kept.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <string>

#include <simdjson.h>

namespace {

constexpr std::size_t kChunk = std::size_t{256} << 10;
constexpr std::string_view kEventStart = ",\n  {\n";  // As PyTorch lays a trace out.

std::size_t count_fields(simdjson::ondemand::document list) {
  std::size_t fields = 0;
  for (simdjson::ondemand::object event : list.get_array()) {
    for (auto member : event) {
      simdjson::ondemand::value value = member.value();
      fields += value.raw_json_token()[0] == '{' ? std::size_t{value.count_fields()} : 1;
    }
  }
  return fields;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  std::ifstream file(argv[1], std::ios::binary);
  for (std::string line; std::getline(file, line) && !line.ends_with("\"traceEvents\": [");)
    continue;
  std::string text(2 * kChunk + simdjson::SIMDJSON_PADDING, '[');
  simdjson::ondemand::parser parser;
  std::size_t fields = 0;
  for (std::size_t held = 1; file.read(&text[held], kChunk) && held < kChunk;) {
    const std::size_t cut = text.rfind(kEventStart, held + kChunk - kEventStart.size());
    if (cut == std::string::npos) return 2;
    text[cut] = ']';
    fields += count_fields(parser.iterate(text.data(), cut + 1, text.size()));
    std::copy(&text[cut + 1], &text[held + kChunk], &text[1]);
    held += kChunk - cut;
  }
  std::printf("%zu fields\n", fields);
  return fields > 0 ? 0 : 2;
} catch (const simdjson::simdjson_error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
