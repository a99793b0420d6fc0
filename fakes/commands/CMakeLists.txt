rmqconform_folder(commands rmqconform_nameserver rmqconform_broker rmqconform_proxy rmqconform_journal
                  rmqconform_upstream)
