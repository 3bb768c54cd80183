#include <cstdlib>

#include <gtest/gtest.h>

int main(int argc, char** argv) {
  // Property tests are seeded, so that a failure repeats. Set RC_PARAMS to try other cases.
  setenv("RC_PARAMS", "seed=1", 0);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
