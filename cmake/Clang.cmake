# The toolchain of the sanitizers: the Clang that `scripts/setup sanitize` installs.
find_program(CMAKE_C_COMPILER NAMES clang-22 clang REQUIRED)
find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++ REQUIRED)
