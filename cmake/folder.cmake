# Makes the library rmqconform_NAME from the sources in this folder, linked to the remaining arguments. Files that end in
# _test.cpp become NAME_test, which runs in the project root.
# A folder compiles as one unit, which takes a fifth of the time.
function(rmqconform_folder name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "(_test|_fuzz|/main)\\.cpp$")
  if(NOT sources)
    add_library(rmqconform_${name} INTERFACE)
    target_link_libraries(rmqconform_${name} INTERFACE ${ARGN})
    return()
  endif()

  add_library(rmqconform_${name} STATIC ${sources})
  target_link_libraries(rmqconform_${name} PUBLIC ${ARGN})
  rmqconform_compile_settings(rmqconform_${name})

  if(tests AND RMQCONFORM_TESTS)
    add_executable(${name}_test ${tests})
    target_link_libraries(${name}_test PRIVATE rmqconform_${name} GTest::gmock_main)
    rmqconform_compile_settings(${name}_test)
    # Optimising tests would double the build and make them no quicker overall.
    target_compile_options(${name}_test PRIVATE -O0)
    add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  endif()
endfunction()

# Links more libraries to NAME_test, if the tests are built.
function(rmqconform_test_links name)
  if(TARGET ${name}_test)
    target_link_libraries(${name}_test PRIVATE ${ARGN})
  endif()
endfunction()

function(rmqconform_compile_settings target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${RMQCONFORM_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           -ffunction-sections $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-subobject-linkage>)
endfunction()
