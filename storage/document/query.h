#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/progress.h"
#include "storage/model/run.h"

namespace warpsight::sqlite {
class Database;
}

// User SQL. It runs on a private copy of the runs, or on a saved file that is opened read-only, and
// always meets this version's views.
namespace warpsight::db {

struct QueryResult {
  using Value = std::variant<std::monostate, std::int64_t, double, std::string>;

  std::vector<std::string> columns;
  std::vector<std::vector<Value>> rows;
  bool has_more_rows = false;
  // Whether the query reads the `id` of events, and not only that of tracks.
  bool reads_event_ids = false;
};

struct QueryLimits {
  std::size_t rows = SIZE_MAX;  // Further rows are left out.
  // Each of the result and SQLite's own work may take this much. Beyond it the query fails.
  std::int64_t bytes = std::int64_t{1} << 30;
};

// An error in the text of a query.
class QueryError : public Error {
 public:
  QueryError(const std::string& message, std::optional<std::size_t> at)
      : Error(message), offset(at) {}

  std::optional<std::size_t> offset;  // In bytes, where SQLite knows it.
};

// What a query met in a file that it reads in place.
class DamagedFile : public Error {
 public:
  using Error::Error;
};

struct View {
  std::string name;
  std::vector<std::string> columns;
};

// Its rows are worked out when a query first names it.
struct ComputedView : View {
  using Sink = std::function<void(const std::vector<QueryResult::Value>&)>;
  std::function<void(const Sink&, Progress&)> fill;
};

// Queries take turns.
class QuerySession {
 public:
  // Makes the copy for the first query, and keeps it for the next.
  explicit QuerySession(std::vector<RunPtr> runs, std::vector<ComputedView> computed = {});
  // Reads a file after open_to_queries(). It has no runs().
  QuerySession(std::unique_ptr<sqlite::Database> file, std::vector<ComputedView> computed);
  ~QuerySession();

  // Runs one read-only statement.
  QueryResult run(std::string_view sql, Progress& progress, const QueryLimits& limits = {});

  const std::vector<RunPtr>& runs() const { return runs_; }
  struct Place {
    std::size_t run = 0;
    EventId event = kNoEvent;
  };
  // The event that the views know by this id.
  std::optional<Place> find_event(std::int64_t id) const;

 private:
  void add_computed_views();
  void fill_views_named_in(std::string_view sql, Progress& progress);

  std::vector<RunPtr> runs_;
  std::vector<ComputedView> computed_;  // A filled one has no `fill`.
  bool has_computed_views_ = false;
  std::unique_ptr<sqlite::Database> database_;
};

std::vector<View> documented_views();

}  // namespace warpsight::db
