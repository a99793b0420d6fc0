rmqconform_folder(commands rmqconform_gateway rmqconform_proxy rmqconform_journal
                  rmqconform_upstream)
