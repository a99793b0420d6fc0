rmqconform_folder(reports rmqconform_base rmqconform::libpugixml)
file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js)
rmqconform_embed(rmqconform_reports embedded_page ${page})
