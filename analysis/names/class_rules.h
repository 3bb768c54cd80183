#pragma once

#include <optional>
#include <string_view>

// The user's own rules for kernel classes. docs/reference/classes.md gives their form.
namespace warpsight {

// Replaces the rules of the whole process with those of `text`, which is UTF-8. Call it before any
// analysis starts. Throws Error with the line and the cause, and then keeps the old rules.
void set_class_rules(std::string_view text);
bool has_class_rules();

// The class that the first matching rule gives a kernel. The text lasts as long as the process.
std::optional<std::string_view> class_by_rule(std::string_view kernel_name);

}  // namespace warpsight
