# What `cmake --install` puts in place, and the .deb of it. The collector has its own rules.

include(GNUInstallDirs)
set(share "${CMAKE_INSTALL_DATADIR}")
set(docs "${share}/doc/warpsight")

install(TARGETS warpsight)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION "${docs}")
install(FILES LICENSE DESTINATION "${docs}" RENAME copyright)
install(DIRECTORY docs DESTINATION "${docs}")
install(DIRECTORY resources/samples DESTINATION "${share}/warpsight")

# Installs what `warpsight --generate FORMAT` prints as FOLDER/NAME.
function(warpsight_install_reference format folder name)
  set(file "${PROJECT_BINARY_DIR}/reference/${name}")
  add_custom_command(OUTPUT "${file}" DEPENDS warpsight
    COMMAND warpsight --generate ${format} > "${file}")
  target_sources(reference PRIVATE "${file}")
  install(FILES "${file}" DESTINATION "${folder}")
endfunction()

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/reference")
add_custom_target(reference ALL)
warpsight_install_reference(man "${CMAKE_INSTALL_MANDIR}/man1" warpsight.1)
warpsight_install_reference(bash "${share}/bash-completion/completions" warpsight)
warpsight_install_reference(fish "${share}/fish/vendor_completions.d" warpsight.fish)
warpsight_install_reference(zsh "${share}/zsh/site-functions" _warpsight)

if(WARPSIGHT_CAN_RECORD)
  # What packaging/try-installed records. It has to start where only libc is installed.
  add_executable(trial-program EXCLUDE_FROM_ALL examples/heat.cpp)
  target_include_directories(trial-program SYSTEM PRIVATE ${CUDA_HEADER_FOLDERS})
  target_link_libraries(trial-program PRIVATE ${CMAKE_DL_LIBS} -static-libstdc++ -static-libgcc)
  set_target_properties(trial-program PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

if(NOT WARPSIGHT_GUI)
  return()
endif()

install(TARGETS warpsight-gui)
install(FILES packaging/warpsight-gui.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES packaging/warpsight.desktop DESTINATION "${share}/applications")
install(FILES packaging/warpsight.xml DESTINATION "${share}/mime/packages")
install(FILES resources/warpsight.svg DESTINATION "${share}/icons/hicolor/scalable/apps")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME warpsight)
set(CPACK_PACKAGE_CONTACT "The Warpsight project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "trace viewer and profiler for CUDA and PyTorch")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Warpsight records a program or opens the profile that you have, shows where\n"
  "the time goes, and says whether a change made things faster, and why.")
string(JOIN "" CPACK_DEBIAN_PACKAGE_DESCRIPTION ${CPACK_DEBIAN_PACKAGE_DESCRIPTION})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Qt loads these as it runs, so the linker does not know of them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, fonts-dejavu-core")
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/packaging/debian_layout.cmake")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
