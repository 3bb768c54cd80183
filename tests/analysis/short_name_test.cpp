#include "analysis/names/short_name.h"

#include <gtest/gtest.h>

namespace warpsight {
namespace {

TEST(ShortName, LeavesOpsAlone) {
  EXPECT_EQ(short_name("aten::mm", Kind::Op), "aten::mm");
}

}  // namespace
}  // namespace warpsight
