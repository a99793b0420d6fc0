rmqconform_folder(benchmarks benchmarks rmqconform_fakes rmqconform_probe rmqconform_captures rmqconform_process)
add_executable(bench main.cpp)
target_link_libraries(bench PRIVATE rmqconform_benchmarks)

add_executable(do_nothing floor/main.cpp)
target_link_options(do_nothing PRIVATE -static-libstdc++ -static-libgcc)
