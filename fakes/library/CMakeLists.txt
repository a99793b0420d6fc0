# Users of the C++ library see include/ and none of our other headers.
rmqconform_folder(library nlohmann_json::nlohmann_json PRIVATE rmqconform_control)
target_include_directories(rmqconform_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(rmqconform_library PUBLIC cxx_std_20)
add_library(rmqconform::fakes ALIAS rmqconform_library)
