#include "app/engine/digest/digest_file.h"

#include <fmt/core.h>

#include "app/engine/digest/digest_fields.h"
#include "base/text.h"
#include "storage/import/core/whole_text.h"

namespace warpsight {
namespace {

using fields_of::dumped;
using fields_of::Json;

constexpr std::string_view kVersionKey = "digest_version";
constexpr int kDigestVersion = 1;
constexpr std::string_view kPackedKey = "warpsight_digest";

// About 300 MB of rows in all.
std::size_t most_rows_of_each(std::size_t digests) {
  return std::max<std::size_t>(16, (std::size_t{1} << 18) / std::max<std::size_t>(digests, 1));
}

template <class Item>
void keep_first(std::vector<Item>& items, std::size_t count) {
  items.resize(count);
  items.shrink_to_fit();
}

void attach_digest(Run& run, const Json& json, std::size_t most_rows) {
  auto digest = fields_of::read_as<Digest>(json);
  const std::size_t rows = run.summary.rows.size();
  if (digest.step_rows.size() != rows) fields_of::Reader::refuse("step_rows");
  if (rows > most_rows) {
    keep_first(run.summary.rows, most_rows);
    keep_first(digest.step_rows, most_rows);
    run.diagnostics.add(
        DiagnosticCode::RowsCut,
        fmt::format("Among so many digests, each keeps its {} largest rows", most_rows));
  }
  run.format = kDigestFormat;
  run.digest = std::make_shared<const Digest>(std::move(digest));
}

std::size_t count_runs(std::string_view text) {
  constexpr std::string_view kOnceInEach = "\"checksum\"";
  std::size_t count = 0;
  for (std::size_t at = text.find(kOnceInEach); at != std::string_view::npos;
       at = text.find(kOnceInEach, at + 1))
    ++count;
  return count;
}

}  // namespace

std::string digest_json(std::span<const RunPtr> digests) {
  std::string text = fmt::format("{{\"{}\":{},\"runs\":[", kVersionKey, kDigestVersion);
  for (const RunPtr& run : digests) {
    Json json = fields_of::Writer::written(*run);
    json["digest"] = fields_of::Writer::written(*run->digest);
    text.append(&run == digests.data() ? "\n" : ",\n").append(dumped(json));
  }
  return text + "\n]}\n";
}

bool is_digest_file(std::string_view head) {
  head = trim(head.substr(0, 100));
  return head.starts_with('{') && trim(head.substr(1)).starts_with(json_quote(kVersionKey));
}

std::vector<Run> read_digests(Input& input, std::size_t files) {
  const std::string text = whole_text(input);
  const std::size_t most_rows = most_rows_of_each(files * count_runs(text));
  std::vector<Run> runs;
  std::optional<std::int64_t> version;
  // Each run is taken as it ends, since a tree of thousands would not fit in memory.
  const auto take = [&](int depth, Json::parse_event_t event, Json& json) {
    if (depth == 1 && event == Json::parse_event_t::value && !version)
      version = json.is_number_integer() ? json.get<std::int64_t>() : 0;
    if (depth != 2 || event != Json::parse_event_t::object_end) return true;
    if (version != kDigestVersion) return false;
    attach_digest(runs.emplace_back(fields_of::read_as<Run>(json)), json["digest"], most_rows);
    return false;
  };
  try {
    if (Json::parse(text, take, false).is_discarded())
      throw Error("it is cut off, or is not valid JSON");
    if (runs.empty() && version <= kDigestVersion) throw Error("it holds no run");
  } catch (const Error& error) {
    throw Error(
        fmt::format("the digest is damaged: {}. Make it again, or leave it out", error.what()));
  }
  if (runs.empty()) throw Error("the digest was made by a newer Warpsight");
  return runs;
}

RunPtr with_digest_packed(const RunPtr& run) {
  if (!run->digest) return run;
  Run packed = *run;
  packed.metadata.push_back(
      {std::string(kPackedKey), dumped(fields_of::Writer::written(*run->digest))});
  return std::make_shared<const Run>(std::move(packed));
}

void unpack_digest(Run& run) {
  const auto packed = std::ranges::find(run.metadata, kPackedKey, &JsonMember::key);
  if (run.timeline || packed == run.metadata.end()) return;
  try {
    attach_digest(run, Json::parse(packed->json, nullptr, false), SIZE_MAX);
  } catch (const Error& error) {
    throw Error(fmt::format("the digest of {} is damaged: {}", run.label, error.what()));
  }
  run.metadata.erase(packed);
}

}  // namespace warpsight
