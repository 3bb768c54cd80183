# What a wheel holds beside python/warpsight. The collector has its own rules.

if(WARPSIGHT_GUI)
  install(TARGETS warpsight-gui DESTINATION bin COMPONENT window)
  return()
endif()
if(NOT WARPSIGHT_CAN_RECORD)
  message(FATAL_ERROR "A wheel must be able to record. scripts/cuda-headers gets what is missing.")
endif()
install(TARGETS warpsight_library warpsight_command DESTINATION bin)
install(DIRECTORY resources/samples DESTINATION share/warpsight)
