cmake_minimum_required(VERSION 3.22)
project(route_client LANGUAGES CXX)

find_package(rmqconform 0.1 REQUIRED COMPONENTS gtest)

include(../tests.cmake)
