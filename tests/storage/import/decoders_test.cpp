#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "storage/import/core/input.h"
#include "tests/support/files.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

std::string gzipped(std::string bytes) {
  std::string out(bytes.size() + 1000, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->next_in = reinterpret_cast<std::uint8_t*>(bytes.data());
  stream->avail_in = bytes.size();
  stream->next_out = reinterpret_cast<std::uint8_t*>(out.data());
  stream->avail_out = out.size();
  isal_deflate_stateless(stream.get());
  return out.substr(0, stream->total_out);
}

std::string zstd_compressed(const std::string& bytes) {
  std::string out(ZSTD_compressBound(bytes.size()), '\0');
  out.resize(ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1));
  return out;
}

const std::string& long_trace() {
  static const std::string json = random_trace(5, 3000).json();
  return json;
}

TEST(Decoders, CompressionChangesNothing) {
  const std::string& json = long_trace();
  const std::string expected = dump(import_one(json));
  const std::string head = json.substr(0, 1234);
  const std::string tail = json.substr(1234);
  for (const std::string& bytes :
       {gzipped(json), gzipped(gzipped(json)), gzipped(head) + gzipped(tail), zstd_compressed(json),
        zstd_compressed(head) + zstd_compressed(tail)}) {
    EXPECT_TRUE(dump(import_one(bytes)) == expected);
  }
}

TEST(Decoders, ACutStreamKeepsItsEventsAndSaysSo) {
  for (const std::string& bytes : {gzipped(long_trace()), zstd_compressed(long_trace())}) {
    const auto run = import_one(bytes.substr(0, bytes.size() * 3 / 4));
    EXPECT_GT(run.timeline->size(), 3000);
    EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Truncated), 1);
  }
}

TEST(Decoders, DataThatUnpacksWithoutEndIsRefused) {
  std::string buffer(std::size_t{8} << 20, ' ');
  const std::string frame = zstd_compressed(buffer);
  std::string bytes;
  for (int i = 0; i < 1000; ++i) bytes += frame;
  Progress progress;
  Input input("input", memory_source(bytes), progress);
  int reads = 0;
  EXPECT_THAT(
      [&] {
        while (input.read(buffer) > 0) ++reads;
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr("over 500 times its size")));
  EXPECT_EQ(reads, 128);
}

TEST(Decoders, AWrongChecksumIsAnError) {
  std::string bytes = gzipped(long_trace());
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_THAT(import_error(bytes), testing::HasSubstr("input: its gzip data is damaged"));
}

}  // namespace
}  // namespace warpsight::test
