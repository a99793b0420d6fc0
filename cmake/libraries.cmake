# Makes a target rmqconform::libNAME for each system library that we link, and lists those that are absent in
# rmqconform_missing. It is installed too, so that a user's build finds the libraries of its own machine.
set(rmqconform_missing "")
foreach(rmqconform_name IN ITEMS boost_json crypto ssl z lz4 zstd nghttp2 protobuf pugixml)
  if(rmqconform_prefer_static)
    find_library(RMQCONFORM_LIBRARY_${rmqconform_name} lib${rmqconform_name}.a)
  endif()
  find_library(RMQCONFORM_LIBRARY_${rmqconform_name} ${rmqconform_name})
  if(NOT RMQCONFORM_LIBRARY_${rmqconform_name})
    list(APPEND rmqconform_missing lib${rmqconform_name})
  elseif(NOT TARGET rmqconform::lib${rmqconform_name})
    add_library(rmqconform::lib${rmqconform_name} UNKNOWN IMPORTED)
    set_target_properties(rmqconform::lib${rmqconform_name}
                          PROPERTIES IMPORTED_LOCATION "${RMQCONFORM_LIBRARY_${rmqconform_name}}")
  endif()
endforeach()
