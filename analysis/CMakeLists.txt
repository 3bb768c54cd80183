warpsight_library(warpsight_analysis .
  PUBLIC warpsight_build
  PRIVATE Boost::headers PkgConfig::RE2)
