rmqconform_folder(control rmqconform_cluster rmqconform_checks)
rmqconform_embed(rmqconform_control embedded_openapi "${CMAKE_CURRENT_SOURCE_DIR}/openapi.json")
