warpsight_library(warpsight_analysis .
  PUBLIC warpsight_model fmt::fmt
  PRIVATE Boost::headers PkgConfig::RE2)
