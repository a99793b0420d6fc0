unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
rmqconform_folder(benchmarks rmqconform_cluster rmqconform_probe rmqconform_captures rmqconform_process)
add_executable(bench main.cpp)
target_link_libraries(bench PRIVATE rmqconform_benchmarks)

add_executable(do_nothing floor/main.cpp)
target_link_options(do_nothing PRIVATE -static-libstdc++ -static-libgcc)
