include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/ringlet")

install(TARGETS ringlet EXPORT ringlet)
if(TARGET ringlet-stubgen)
  install(TARGETS ringlet-stubgen EXPORT ringlet DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}")
endif()
if(TARGET ringlet-cluster)
  install(TARGETS ringlet-cluster EXPORT ringlet-cluster)
  install(EXPORT ringlet-cluster NAMESPACE ringlet:: FILE ringletClusterTargets.cmake
          DESTINATION "${package_dir}")
endif()
install(DIRECTORY include/ringlet device/ringlet TYPE INCLUDE)
install(DIRECTORY actors DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/ringlet")
install(FILES LICENSE TYPE DOC)
install(EXPORT ringlet NAMESPACE ringlet:: FILE ringletTargets.cmake DESTINATION "${package_dir}")

write_basic_package_version_file(ringletConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/ringletConfig.cmake cmake/RingletActors.cmake
              "${PROJECT_BINARY_DIR}/ringletConfigVersion.cmake"
        DESTINATION "${package_dir}")
