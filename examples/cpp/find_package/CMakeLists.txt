cmake_minimum_required(VERSION 3.22)
project(route_client LANGUAGES CXX)

find_package(rmqconform 0.2 REQUIRED COMPONENTS gtest)

include(../tests.cmake)
