#pragma once

#include <string>
#include <string_view>

#include "base/temporary_folder.h"
#include "storage/sqlite/database.h"
#include "tests/support/files.h"

namespace warpsight::test {

// The bytes of the SQLite file that `sql` makes.
inline std::string database_bytes(const std::string& sql) {
  const TemporaryFolder folder;
  sqlite::Database::create(folder.path() / "db")
      .execute("PRAGMA page_size = 512; PRAGMA synchronous = OFF; BEGIN;" + sql + "; COMMIT");
  return read_file(folder.path() / "db");
}

// The smallest export of Nsight Systems: one kernel of that name.
inline std::string export_with_kernel(const std::string& name) {
  return database_bytes("CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (1, '" +
                        name +
                        "'); CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, demangledName);"
                        "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (10, 30, 1)");
}

}  // namespace warpsight::test
