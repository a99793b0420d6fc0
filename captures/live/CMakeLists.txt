# The static library keeps the program in one file. This folder is apart, so that nothing else needs libpcap.
find_library(RMQCONFORM_LIBRARY_pcap NAMES libpcap.a pcap REQUIRED)
rmqconform_folder(live rmqconform_writing $<BUILD_INTERFACE:${RMQCONFORM_LIBRARY_pcap}>)
