#include "storage/document/user_additions.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "storage/document/schema.h"
#include "storage/model/secrets.h"
#include "storage/sqlite/sql_text.h"

namespace warpsight::db {
namespace {

using sqlite::Database;
using sqlite::quoted_name;
using sqlite::Statement;
using Names = std::vector<std::string>;

// A row of sqlite_master.
struct Object {
  std::string type;
  std::string name;
  std::string table;
  std::string sql;
  bool has_pages = false;  // Views, triggers and virtual tables are only their text.
};

// Without those that SQLite makes for itself.
std::vector<Object> objects_of(const Database& database) {
  std::vector<Object> objects;
  Statement row = database.prepare(
      "SELECT lower(type), name, tbl_name, sql, rootpage > 0 FROM sqlite_master "
      "WHERE lower(substr(name, 1, 7)) != 'sqlite_' ORDER BY rowid");
  while (row.step()) {
    objects.push_back({row.text(0), std::string(row.bytes(1)), std::string(row.bytes(2)),
                       std::string(row.bytes(3)), row.integer(4) != 0});
  }
  return objects;
}

Names columns_of(const Database& database, const std::string& table) {
  Names columns;
  Statement row = database.prepare("SELECT name FROM pragma_table_xinfo(?)");
  for (row.bind(table); row.step();) columns.emplace_back(row.bytes(0));
  return columns;
}

bool has_name(const Names& names, std::string_view name) {
  return std::ranges::count(names, to_lower(name), to_lower) > 0;
}

// A column can hide each of its three names.
Names name_of_rowid(const Database& database, const std::string& table) {
  if (database.prepare("SELECT 1 FROM pragma_table_list(?) WHERE wr").bind(table).step()) return {};
  const Names columns = columns_of(database, table);
  for (const char* name : {"rowid", "_rowid_", "oid"}) {
    if (!has_name(columns, name)) return {name};
  }
  return {};
}

Names operator+(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string listed(const Names& names, std::string_view after_each = "",
                   std::string_view between = ", ") {
  std::string list;
  for (const std::string& name : names)
    list.append(list.empty() ? "" : between).append(quoted_name(name)).append(after_each);
  return list;
}

Statement insert_into(const Database& database, const std::string& table, const Names& columns) {
  std::string values = "?";
  for (std::size_t i = 1; i < columns.size(); ++i) values += ", ?";
  return database.prepare("INSERT OR ABORT INTO " + quoted_name(table) + " (" + listed(columns) +
                          ") VALUES (" + values + ")");
}

Statement& bind_columns(Statement& statement, const Statement& row, std::size_t first,
                        std::size_t count) {
  for (std::size_t i = first; i < first + count; ++i)
    statement.bind_column(row, static_cast<int>(i));
  return statement;
}

// Our own columns of an old row, which may be from before secrets were masked.
void bind_masked(Statement& statement, const Statement& row, std::size_t first,
                 const std::string& table, const Names& columns) {
  const bool may_have_command = has_name({"run", "run_metadata", "process", "thread"}, table);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const int column = static_cast<int>(first + i);
    if (!may_have_command || sqlite3_column_type(row.get(), column) != SQLITE_TEXT) {
      statement.bind_column(row, column);
    } else if (i > 0 && columns[i - 1] == "key" && columns[i] == "json") {
      statement.bind(mask_secrets_in_json({row.text(column - 1), row.text(column)}));
    } else {
      statement.bind(mask_secrets(row.text(column)));
    }
  }
}

Error cannot_keep(const Object& object, const std::string& cause) {
  return Error("the " + object.type + " '" + object.name +
               "' holds additions that cannot be kept (" + cause + "); choose another name");
}

// Our objects by their names in lower case.
std::map<std::string, Object> own_objects(const Database& new_file) {
  std::map<std::string, Object> own;
  for (const Object& object : objects_of(new_file)) own[to_lower(object.name)] = object;
  return own;
}

bool is_new_in_version_2(const Object& object) {
  return std::ranges::count(kNamesSinceVersion2, to_lower(object.name)) > 0;
}

// Files of version 2 may lack the tables of stored results, so a user may have taken those names
// too.
bool only_shares_name(const Object& table, const Object& own, bool is_version_1) {
  if (is_version_1) return is_new_in_version_2(own);
  return own.name.starts_with("stored_") &&
         !table.sql.starts_with(own.sql.substr(0, own.sql.rfind(')')));
}

// A user's table `samples` may be older than our view `samples`. It then keeps its name, so that
// the user's queries go on working, and the file goes without that view.
bool displaces(const Object& users, const Object& own) {
  return users.type == "table" && own.type == "view" && is_new_in_version_2(own);
}

class Copier {
 public:
  Copier(const Database& old, const Database& draft)
      : old_(old), draft_(draft), own_(own_objects(draft)), objects_(objects_of(old)) {}

  bool has_work() const {
    return std::ranges::any_of(objects_, [this](const Object& object) { return differs(object); });
  }

  void copy() {
    each_addition([this](const Object& object) {
      const auto own = own_.find(to_lower(object.name));
      if (own != own_.end() && displaces(object, own->second))
        draft_.execute("DROP VIEW " + own->second.name);
      if (object.type != "table" || !object.has_pages) return;
      if (is_own(object)) return copy_columns(object);
      run_definition(object.sql);
      copy_rows(object.name);
    });
    if (old_.has_table("sqlite_sequence") && draft_.has_table("sqlite_sequence")) {
      draft_.execute("DELETE FROM sqlite_sequence");
      copy_rows("sqlite_sequence");
    }
    each_addition([this](const Object& object) {
      if (object.type == "index") run_definition(object.sql);
    });
    // As plain rows, and last, so that no trigger fires and no module is loaded.
    draft_.execute("PRAGMA writable_schema = ON");
    each_addition([this](const Object& object) {
      if (!object.has_pages) copy_text(object);
    });
  }

 private:
  bool is_own(const Object& object) const {
    const auto own = own_.find(to_lower(object.name));
    return own != own_.end() && own->second.type == object.type;
  }
  bool differs(const Object& object) const {
    if (!is_own(object)) return true;
    const std::string& own = own_.at(to_lower(object.name)).sql;
    return object.sql != own && object.sql != as_in_version_1(own);
  }

  template <class Copy>
  void each_addition(const Copy& copy) const {
    for (const Object& object : objects_) {
      try {
        if (differs(object)) copy(object);
      } catch (const Error& error) {
        throw cannot_keep(object, error.what());
      }
    }
  }

  // A forged schema can hold a second statement, and some pragmas act as soon as they are parsed.
  void run_definition(const std::string& sql) const {
    for (std::size_t at = sql.find(';'); at != std::string::npos; at = sql.find(';', at + 1)) {
      if (sqlite3_complete(sql.substr(0, at + 1).c_str()) != 0)
        throw Error("its definition is several statements");
    }
    draft_.prepare(sql).step();
  }

  void copy_rows(const std::string& table) const {
    const Names columns = name_of_rowid(old_, table) + columns_of(old_, table);
    Statement row = old_.prepare("SELECT " + listed(columns) + " FROM " + quoted_name(table));
    Statement insert = insert_into(draft_, table, columns);
    while (row.step()) bind_columns(insert, row, 0, columns.size()).step();
  }

  void copy_text(Object object) const {
    if (object.type == "view" && is_own(object)) {
      object.table = object.name = unused_name(object.name);
      object.sql = sqlite::with_view_name(object.sql, object.name);
    }
    draft_.prepare("INSERT INTO sqlite_master VALUES (?, ?, ?, 0, ?)")
        .run(object.type, object.name, object.table, object.sql);
  }

  std::string unused_name(const std::string& base) const {
    for (int count = 1;; ++count) {
      std::string name = to_lower(base) + "_kept" + (count == 1 ? "" : std::to_string(count));
      if (std::ranges::none_of(objects_,
                               [&](const Object& other) { return to_lower(other.name) == name; }))
        return name;
    }
  }

  void copy_columns(const Object& table) const {
    const Names own = columns_of(draft_, table.name);
    const Names columns = columns_of(old_, table.name);
    const std::vector<std::string> definitions = sqlite::table_parts(table.sql);
    Names shared;
    Names added;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (has_name(own, columns[i])) {
        shared.push_back(columns[i]);
        continue;
      }
      if (i >= definitions.size()) throw Error("its definition lacks a column");
      run_definition("ALTER TABLE " + quoted_name(table.name) + " ADD COLUMN " + definitions[i]);
      added.push_back(columns[i]);
    }
    if (!added.empty()) copy_values(table.name, shared, added);
  }

  // The rows of the old table in which an added column has another value than its default.
  Statement rows_with_values(const std::string& table, const Names& columns,
                             const Names& added) const {
    const std::string from = " FROM " + quoted_name(table);
    Statement rows = old_.prepare("SELECT " + listed(columns) + from + " WHERE " +
                                  listed(added, " COLLATE BINARY IS NOT ?", " OR "));
    Statement defaults = draft_.prepare("SELECT " + listed(added) + from);
    if (defaults.step()) bind_columns(rows, defaults, 0, added.size());
    return rows;
  }

  void copy_values(const std::string& table, const Names& shared, const Names& added) const {
    const Names rowid = name_of_rowid(old_, table);
    if (rowid.empty() || shared.empty()) throw Error("its rows cannot be told apart");
    // A row is the same if its place and its contents are. Only marks move within one run.
    const bool moves = to_lower(table) == "mark";
    const Names key = moves ? shared : rowid + shared;
    Statement row = rows_with_values(table, key + added, added);
    Statement same = draft_.prepare("SELECT " + listed(rowid) + " FROM " + quoted_name(table) +
                                    " WHERE " + listed(key, " IS ?", " AND "));
    Statement update = draft_.prepare("UPDATE OR ABORT " + quoted_name(table) + " SET " +
                                      listed(added, " = ?") + " WHERE " + listed(rowid, " = ?"));
    std::optional<Statement> keep;
    std::set<std::int64_t> taken;
    while (row.step()) {
      std::optional<std::int64_t> place;
      for (bind_columns(same, row, 0, key.size()); same.step();) {
        if (!place && (!moves || taken.insert(same.integer(0)).second)) place = same.integer(0);
      }
      if (place) {
        bind_columns(update, row, key.size(), added.size()).run(*place);
        continue;
      }
      if (!keep) {
        const std::string name = unused_name(table);
        draft_.execute("CREATE TABLE " + quoted_name(name) + " (" + listed(shared + added) + ")");
        keep.emplace(insert_into(draft_, name, shared + added));
      }
      bind_masked(*keep, row, key.size() - shared.size(), table, shared);
      bind_columns(*keep, row, key.size(), added.size()).step();
    }
  }

  const Database& old_;
  const Database& draft_;
  std::map<std::string, Object> own_;
  std::vector<Object> objects_;
};

}  // namespace

void check_user_additions(const Database& old) {
  const Database empty = Database::create({});
  create_schema(empty);
  const std::map<std::string, Object> own = own_objects(empty);
  const bool is_version_1 = old.integer("PRAGMA user_version") == 1;
  for (const Object& object : objects_of(old)) {
    const auto finds = [&](const char* query) {
      return old.prepare(query).bind(object.name).bind(object.table).step();
    };
    const auto namesake = own.find(to_lower(object.name));
    if (namesake != own.end() && object.type != "trigger" && !displaces(object, namesake->second)) {
      const Object& ours = namesake->second;
      if (ours.type != object.type || ours.has_pages != object.has_pages ||
          (ours.type == "table" && only_shares_name(object, ours, is_version_1)))
        throw cannot_keep(object, "Warpsight needs that name");
    }
    if (object.type == "table" && object.has_pages &&
        finds("SELECT ?2 FROM pragma_table_xinfo(?1) WHERE hidden"))
      throw cannot_keep(object, "a column is computed by SQL in the file, which is never run");
    if (object.type == "index" &&
        finds("SELECT 1 FROM pragma_index_xinfo(?1) WHERE cid = -2 UNION ALL "
              "SELECT 1 FROM pragma_index_list(?2) WHERE name = ?1 AND partial"))
      throw cannot_keep(object, "it is computed by SQL in the file, which is never run");
  }
}

void copy_user_additions(const Database& old, const std::filesystem::path& draft,
                         const std::stop_token& stop) {
  {
    Database database = Database::create(draft);
    database.cancel_on(stop);
    Copier copier(old, database);
    if (!copier.has_work()) return;
    sqlite3_db_config(database.get(), SQLITE_DBCONFIG_DEFENSIVE, 0, nullptr);
    database.execute(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; "
        "PRAGMA ignore_check_constraints = ON; PRAGMA trusted_schema = OFF; BEGIN");
    copier.copy();
    database.execute("COMMIT");
  }
  Database::open_read_only(draft);  // SQLite has not yet parsed the text that was copied.
}

}  // namespace warpsight::db
