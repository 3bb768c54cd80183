# What the server tarball is built with. The sysroot decides the oldest glibc that it starts on.
channels: [conda-forge]
dependencies:
  - sysroot_linux-64=2.28
  - gxx_linux-64=13
  - cairo
  - cli11
  - fmt
  - freetype  # For its licence, which the package of the library lacks.
  - icu
  - isa-l
  - libarchive=*=lgpl*  # The other builds link LZO, which is under the GPL.
  - libboost-headers
  - libsqlite
  - nlohmann_json
  - re2
  - simdjson=4.6  # cmake/Dependencies.cmake says why.
  - xxhash
  - zstd
  - patchelf
  - pkg-config
