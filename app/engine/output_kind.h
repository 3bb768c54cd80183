#pragma once

#include <filesystem>
#include <string_view>

// A mistyped name must cost nothing, so an output replaces only an earlier output of its own kind.
// A file's kind is told by its contents. For .warpsight files, see storage/document/old_document.h.
namespace warpsight {

struct OutputKind {
  std::string_view name;  // "a PNG picture"
  // Given up to 64 MiB of a file, unpacked.
  bool (*recognises)(std::string_view text);
};

extern const OutputKind kExportedTrace;
extern const OutputKind kPngPicture;
extern const OutputKind kSvgPicture;
extern const OutputKind kCsvTable;
extern const OutputKind kMarkdownTable;
extern const OutputKind kTorchTable;

// Throws Error if `path` is a file that is neither empty nor of this kind.
void refuse_replacing_another_kind(const std::filesystem::path& path, const OutputKind& kind);

// Writes `bytes`, which are of this kind. A failure leaves any old file whole.
void save_output(const std::filesystem::path& path, const OutputKind& kind, std::string_view bytes);

}  // namespace warpsight
