#pragma once

#include <memory>
#include <string_view>

#include "storage/import/core/byte_source.h"

namespace warpsight {

// `head` is all that was read from `source` so far. If it begins with the signature of gzip or
// zstd, or with a byte order mark other than UTF-8's, this replaces `source` with one that gives
// the decoded bytes from their start, and returns true.
bool add_decoder(std::string_view head, std::unique_ptr<ByteSource>& source);

}  // namespace warpsight
