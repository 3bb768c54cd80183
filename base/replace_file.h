#pragma once

#include <filesystem>
#include <functional>

namespace warpsight {

// Calls `write` with the path of a new, empty file beside `path`, flushes that file to the disk and
// renames it. Whatever fails or is killed on the way, `path` is the old file or the new one, whole.
// Errors begin with the path.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path&)>& write);

// Throws the Error that replace_file() would before it writes, or that of `check` in the same form.
void check_can_replace(const std::filesystem::path& path, const std::function<void()>& check = {});

// The file that is written for `path`: that which a link points to, even if it does not exist yet.
std::filesystem::path behind_links(const std::filesystem::path& path);

}  // namespace warpsight
