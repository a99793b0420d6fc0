find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
# Only the library's public headers use it. A project that fetches us may have fetched it too.
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.9 REQUIRED CONFIG)
endif()

# Loading shared libraries takes longer than the rest of our start-up. Another project gets the shared ones, since its
# own code may use them too, and protobuf cannot be in a process twice.
set(rmqconform_prefer_static ${PROJECT_IS_TOP_LEVEL})
include("${CMAKE_CURRENT_LIST_DIR}/libraries.cmake")
if(rmqconform_missing)
  message(FATAL_ERROR "rmqconform needs ${rmqconform_missing}; `scripts/setup build` installs them")
endif()
find_program(RMQCONFORM_PROTOC protoc REQUIRED)

# Debian has no static fmt, and the shared one would load the shared libstdc++. Header-only fmt slows the compilation
# of every folder, so it is only for the releases that fmt.cpp does not know.
find_package(fmt 9 REQUIRED)
if(fmt_VERSION_MAJOR EQUAL 9)
  add_library(rmqconform_fmt STATIC "${CMAKE_CURRENT_LIST_DIR}/fmt.cpp")
  target_include_directories(rmqconform_fmt SYSTEM
                             PUBLIC $<BUILD_INTERFACE:$<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>>)
  target_compile_definitions(rmqconform_fmt
                             PUBLIC $<BUILD_INTERFACE:$<TARGET_PROPERTY:fmt::fmt,INTERFACE_COMPILE_DEFINITIONS>>)
  target_compile_options(rmqconform_fmt PRIVATE -ffunction-sections)
else()
  add_library(rmqconform_fmt INTERFACE)
  target_link_libraries(rmqconform_fmt INTERFACE $<BUILD_INTERFACE:fmt::fmt-header-only>)
endif()

# A project that fetches us may have fetched GoogleTest too.
if(RMQCONFORM_TESTS)
  find_package(GTest REQUIRED CONFIG)
elseif(NOT TARGET GTest::gmock)
  find_package(GTest QUIET CONFIG)
endif()
