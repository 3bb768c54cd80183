#pragma once

#include <cstddef>
#include <string_view>

// What gives a secret away: the name that it is passed under, or how it begins.
namespace warpsight {

// Of an option, a variable, a header or a parameter: "--api-key", but not "--max-tokens".
bool names_a_secret(std::string_view name);
// The length of the well-known kind of token that `text` begins with, or 0.
std::size_t known_token_length(std::string_view text);

}  // namespace warpsight
