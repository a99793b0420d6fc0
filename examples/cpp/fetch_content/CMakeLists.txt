cmake_minimum_required(VERSION 3.22)
project(route_client LANGUAGES CXX)

set(RMQCONFORM_REPOSITORY "${PROJECT_SOURCE_DIR}/../../.." CACHE STRING "The git URL of rmqconform")
set(RMQCONFORM_REF main CACHE STRING "Its branch, tag or commit")

include(FetchContent)
FetchContent_Declare(rmqconform GIT_REPOSITORY "${RMQCONFORM_REPOSITORY}" GIT_TAG "${RMQCONFORM_REF}")
FetchContent_MakeAvailable(rmqconform)

include(../tests.cmake)
