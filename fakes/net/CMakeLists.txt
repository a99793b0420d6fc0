rmqconform_folder(net rmqconform_wire rmqconform::libssl rmqconform::libcrypto)
rmqconform_test_links(net rmqconform_probe)
