#include "app/engine/query_in_place.h"

#include "app/engine/analysis_views.h"
#include "app/engine/open.h"
#include "app/engine/saved_file.h"

namespace warpsight {
namespace {

auto size_and_time_of(const std::string& file) {
  std::error_code unknown;
  return std::pair(std::filesystem::file_size(file, unknown),
                   std::filesystem::last_write_time(file, unknown));
}

}  // namespace

std::optional<AnsweredInPlace> query_in_place(const std::vector<std::string>& inputs,
                                              const Scope& scope, std::string_view sql,
                                              const db::QueryLimits& limits, Progress& progress) {
  if (inputs.size() != 1) return std::nullopt;
  const auto before = size_and_time_of(inputs[0]);
  const auto require_unchanged = [&] {
    if (size_and_time_of(inputs[0]) != before)
      throw Error(inputs[0] + ": it changed while the query read it; try again");
  };
  std::optional<db::Outline> outline = outline_of(inputs, scope, false, progress);
  if (!outline) return std::nullopt;
  try {
    db::open_to_queries(*outline);
  } catch (const Error&) {
    return std::nullopt;
  }
  Session session;
  std::vector<RunPtr> whole;
  const auto open_whole = [&](Progress& of_query) {
    if (whole.empty()) whole = open_inputs(inputs, of_query, scope).runs;
    return whole;
  };
  db::QuerySession queries(std::make_unique<sqlite::Database>(std::move(outline->database)),
                           analysis_views(open_whole, session, scope.step_range));
  AnsweredInPlace answer;
  try {
    answer.result = queries.run(sql, progress, limits);
  } catch (const db::DamagedFile& error) {
    require_unchanged();
    throw Error(inputs[0] + ": this .warpsight file is damaged (" + error.what() +
                "); import its source again");
  }
  require_unchanged();
  for (Run& run : outline->runs)
    answer.outlines.push_back(std::make_shared<const Run>(std::move(run)));
  return answer;
}

}  // namespace warpsight
