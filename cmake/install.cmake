# What `cmake --install` and CPack deliver: the program, the schemas, the manual and the C++ library.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The same objects as one static program, for scripts/package.
add_executable(rmqconform_static EXCLUDE_FROM_ALL $<TARGET_OBJECTS:rmqconform> packages/program/static_start.cpp)
target_link_libraries(rmqconform_static PRIVATE rmqconform_cli)
target_link_options(rmqconform_static PRIVATE -static-pie -Wl,--gc-sections
                    "LINKER:--dependency-file=${PROJECT_BINARY_DIR}/rmqconform_static.d")

install(TARGETS rmqconform)
install(DIRECTORY schemas DESTINATION "${CMAKE_INSTALL_DATADIR}/rmqconform")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY include/ TYPE INCLUDE)

# Adds TARGET, and each library of ours that it links, to the list `parts`.
function(rmqconform_collect target)
  string(REGEX MATCH "rmqconform_[a-z_]+" target "${target}")
  if(NOT target OR target IN_LIST parts)
    return()
  endif()
  list(APPEND parts ${target})
  get_target_property(links ${target} INTERFACE_LINK_LIBRARIES)
  foreach(link IN LISTS links)
    rmqconform_collect("${link}")
  endforeach()
  set(parts ${parts} PARENT_SCOPE)
endfunction()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/rmqconform")
set(parts "")
foreach(component IN ITEMS fakes gtest)
  if(NOT TARGET rmqconform::${component})
    continue()
  endif()
  set(earlier ${parts})
  get_target_property(library rmqconform::${component} ALIASED_TARGET)
  rmqconform_collect(${library})
  set(added ${parts})
  list(REMOVE_ITEM added ${earlier})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${component})
  install(TARGETS ${added} EXPORT ${component}-targets ARCHIVE DESTINATION "${CMAKE_INSTALL_LIBDIR}/rmqconform"
          INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT ${component}-targets NAMESPACE rmqconform:: DESTINATION "${package_folder}")
endforeach()

# An installed copy has its own Boost.JSON. Every symbol of Boost gets another namespace, because the linker would
# otherwise mix our release's inline functions with those of the user's. A name of equal length keeps the files valid.
if(RMQCONFORM_LIBRARY_boost_json MATCHES "\\.a$")
  install(FILES "${RMQCONFORM_LIBRARY_boost_json}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/rmqconform")
  install(CODE "set(archives \"${CMAKE_INSTALL_LIBDIR}/rmqconform\")")
  install(CODE [[
    cmake_path(ABSOLUTE_PATH archives BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
    file(GLOB archives "$ENV{DESTDIR}${archives}/*.a")
    execute_process(COMMAND env LC_ALL=C sed -i s/5boost/5rmq_b/g ${archives} COMMAND_ERROR_IS_FATAL ANY)
  ]])
endif()

add_custom_target(installable)
add_dependencies(installable rmqconform ${parts})

# Outside the build folder's top, where find_package would take them for an installed package.
set(package_files "${PROJECT_BINARY_DIR}/generated/rmqconform-config")
configure_file(cmake/rmqconform-config.cmake.in "${package_files}.cmake" @ONLY)
write_basic_package_version_file("${package_files}-version.cmake" COMPATIBILITY SameMinorVersion)
install(FILES "${package_files}.cmake" "${package_files}-version.cmake" cmake/libraries.cmake
        DESTINATION "${package_folder}")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME "rmqconform-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_PACKAGE_CONTACT "The rmqconform project")
set(CPACK_PACKAGE_DESCRIPTION "A fake NameServer, broker and gRPC proxy replay scenarios against a client build,
and report what it got wrong. The same fakes are included as a C++ library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "nodejs, npm, default-jdk-headless, maven, python3-venv, golang-go, cargo, unzip, \
nlohmann-json3-dev, libssl-dev, zlib1g-dev, liblz4-dev, libzstd-dev, \
libnghttp2-dev, libprotobuf-dev, libpugixml-dev, libgmock-dev")
include(CPack)
