warpsight_library(warpsight_base . PUBLIC Threads::Threads fmt::fmt PRIVATE PkgConfig::ICU PkgConfig::RE2)
