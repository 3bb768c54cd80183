#pragma once

#include <string>
#include <string_view>

namespace warpsight::text {

// Undoes what terminals, browsers and editors do to a line, and makes it valid UTF-8:
// - colour codes, control characters and zero-width characters go;
// - bytes that are not UTF-8 become U+FFFD, as in every format;
// - HTML entities become their characters, and a tag that ends the line goes;
// - Unicode blanks, full-width forms and box drawing become their ASCII counterparts.
// The result is a view of `line` if it needs no change, and otherwise of `buffer`.
std::string_view clean_line(std::string_view line, std::string& buffer);

}  // namespace warpsight::text
