find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)

# Loading these as shared libraries takes longer than the rest of start-up, so the static ones come first.
function(rmqconform_find_library name)
  find_library(RMQCONFORM_LIBRARY_${name} NAMES lib${name}.a ${name} REQUIRED)
endfunction()
foreach(name boost_json crypto ssl z lz4 zstd nghttp2 protobuf pugixml)
  rmqconform_find_library(${name})
endforeach()
find_program(RMQCONFORM_PROTOC protoc REQUIRED)
find_path(RMQCONFORM_PCAP_HEADERS pcap/pcap.h REQUIRED) # The library is loaded at its first use.
find_package(fmt REQUIRED)

if(RMQCONFORM_TESTS)
  find_package(GTest REQUIRED CONFIG)
endif()
