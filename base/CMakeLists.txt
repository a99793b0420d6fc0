rmqconform_folder(base rmqconform::libboost_json rmqconform::libcrypto rmqconform::libz rmqconform_fmt
                  $<BUILD_INTERFACE:Boost::headers> Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(rmqconform_base PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_features(rmqconform_base PUBLIC cxx_std_20)
target_compile_definitions(rmqconform_base PRIVATE OPENSSL_SUPPRESS_DEPRECATED VALIJSON_USE_EXCEPTIONS=1)
file(GLOB schemas CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/schemas/*.json")
rmqconform_embed(rmqconform_base embedded_schemas ${schemas})
