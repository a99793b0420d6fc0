rmqconform_folder(cli rmqconform_explore rmqconform_control rmqconform_import)
target_compile_definitions(rmqconform_cli PRIVATE RMQCONFORM_VERSION="${PROJECT_VERSION}")

add_executable(rmqconform main.cpp)
target_link_libraries(rmqconform PRIVATE rmqconform_cli)
target_link_options(rmqconform PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections)
