#pragma once

#include <memory>
#include <string_view>

#include "storage/import/core/byte_source.h"

namespace warpsight {

using Decoder = std::unique_ptr<ByteSource> (*)(std::unique_ptr<ByteSource> encoded);

// What undoes the encoding that `head` begins with (gzip, zstd, UTF-16), or nullptr for none.
Decoder decoder_for(std::string_view head);

}  // namespace warpsight
