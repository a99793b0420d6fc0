#pragma once

#include <pcap/pcap.h>

namespace rmqconform::captures {

// libpcap needs D-Bus and systemd, whose loading would slow every start of the program, so it is loaded at its first
// use. Throws UserError if it is not installed.
void* find_in_libpcap(const char* name);

}  // namespace rmqconform::captures

#define RMQCONFORM_LIBPCAP(name) reinterpret_cast<decltype(&(name))>(::rmqconform::captures::find_in_libpcap(#name))
