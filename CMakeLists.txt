cmake_minimum_required(VERSION 3.22)
project(rmqconform VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Conformance harness for Apache RocketMQ clients")

option(RMQCONFORM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RMQCONFORM_UNITY "Compile each folder as one unit" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "")
  endif()
  find_program(RMQCONFORM_MOLD mold)
  if(RMQCONFORM_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
  enable_testing()
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/folder.cmake)

rmqconform_folder(base fakes/base ${RMQCONFORM_LIBRARY_boost_json} ${RMQCONFORM_LIBRARY_crypto}
                  ${RMQCONFORM_LIBRARY_z} fmt::fmt Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(rmqconform_base PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_features(rmqconform_base PUBLIC cxx_std_20)
target_compile_definitions(rmqconform_base PRIVATE OPENSSL_SUPPRESS_DEPRECATED VALIJSON_USE_EXCEPTIONS=1)
file(GLOB schemas CONFIGURE_DEPENDS schemas/*.json)
rmqconform_embed(rmqconform_base embedded_schemas ${schemas})

set(generated "${PROJECT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/fakes/wire/rocketmq.pb.cc" "${generated}/fakes/wire/rocketmq.pb.h"
  COMMAND ${RMQCONFORM_PROTOC} "-I${PROJECT_SOURCE_DIR}" "--cpp_out=${generated}" fakes/wire/rocketmq.proto
  DEPENDS fakes/wire/rocketmq.proto VERBATIM)
add_library(rmqconform_proto STATIC "${generated}/fakes/wire/rocketmq.pb.cc")
target_include_directories(rmqconform_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(rmqconform_proto PUBLIC ${RMQCONFORM_LIBRARY_protobuf} ${RMQCONFORM_LIBRARY_z})

rmqconform_folder(wire fakes/wire rmqconform_base rmqconform_proto ${RMQCONFORM_LIBRARY_lz4}
                  ${RMQCONFORM_LIBRARY_zstd} ${RMQCONFORM_LIBRARY_nghttp2})
rmqconform_folder(model fakes/model rmqconform_base)
rmqconform_folder(journal fakes/journal rmqconform_wire)
rmqconform_folder(nameserver fakes/nameserver rmqconform_wire rmqconform_model)
rmqconform_folder(broker fakes/broker rmqconform_wire rmqconform_model)
rmqconform_folder(proxy fakes/proxy rmqconform_wire rmqconform_model)
rmqconform_folder(faults fakes/faults rmqconform_journal)
rmqconform_folder(net fakes/net rmqconform_wire ${RMQCONFORM_LIBRARY_ssl} ${RMQCONFORM_LIBRARY_crypto})
rmqconform_folder(upstream fakes/upstream rmqconform_net)
rmqconform_folder(fakes fakes rmqconform_nameserver rmqconform_broker rmqconform_proxy rmqconform_faults
                  rmqconform_upstream)

rmqconform_folder(captures captures rmqconform_journal)

rmqconform_folder(reports reports rmqconform_base ${RMQCONFORM_LIBRARY_pugixml})
file(GLOB page CONFIGURE_DEPENDS reports/page/*.html reports/page/*.css reports/page/*.js)
rmqconform_embed(rmqconform_reports embedded_page ${page})

rmqconform_folder(checks harness/checks rmqconform_journal rmqconform_reports)
rmqconform_folder(scenario harness/scenario rmqconform_checks rmqconform_fakes)
rmqconform_folder(process harness/process rmqconform_base)
rmqconform_folder(clients harness/clients rmqconform_process)
rmqconform_folder(runner harness/runner rmqconform_scenario rmqconform_clients rmqconform_captures)
rmqconform_folder(control harness/control rmqconform_fakes)
rmqconform_folder(import harness/import rmqconform_scenario rmqconform_captures)
rmqconform_folder(cli harness/cli rmqconform_runner rmqconform_control rmqconform_import)
target_compile_definitions(rmqconform_cli PRIVATE RMQCONFORM_VERSION="${PROJECT_VERSION}")

add_executable(rmqconform harness/cli/main.cpp)
target_link_libraries(rmqconform PRIVATE rmqconform_cli)
target_link_options(rmqconform PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections)
