# The same for both projects, however they got rmqconform.
add_executable(route_client_test "${CMAKE_CURRENT_LIST_DIR}/route_client_test.cpp")
target_link_libraries(route_client_test PRIVATE rmqconform::fakes rmqconform::gtest)

enable_testing()
include(GoogleTest)
gtest_discover_tests(route_client_test DISCOVERY_TIMEOUT 60)
