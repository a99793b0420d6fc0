rmqconform_folder(scenario rmqconform_checks rmqconform_cluster)
file(GLOB_RECURSE catalogue CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/scenarios/*.json"
     "${PROJECT_SOURCE_DIR}/known-failures/*.json")
rmqconform_embed(rmqconform_scenario embedded_catalogue ${catalogue})
