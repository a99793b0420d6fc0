// Linked only into the static program. That program must load no shared library, since the host's libraries are made
// for another C library and would crash it.
#include <nss.h>
#include <openssl/crypto.h>

#include <initializer_list>

namespace {

[[gnu::constructor]] void ignore_plug_ins_of_the_host() {
  // These two name services are part of the C library. /etc/nsswitch.conf may list others.
  __nss_configure_lookup("hosts", "files dns");
  for (const char* database : {"ethers", "group", "networks", "passwd", "protocols", "services"}) {
    __nss_configure_lookup(database, "files");
  }
  // openssl.cnf may list providers.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

}  // namespace
