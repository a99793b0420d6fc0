rmqconform_folder(summary rmqconform_findings rmqconform_reports)
file(GLOB page CONFIGURE_DEPENDS page/*.css page/*.js)
rmqconform_embed(rmqconform_summary embedded_summary_page ${page})
