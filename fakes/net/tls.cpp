#include "fakes/net/tls.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <initializer_list>
#include <stdexcept>
#include <utility>

#include "base/errors.hpp"

namespace rmqconform::net {
namespace {

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

std::string last_tls_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return std::string("TLS: ") + (reason != nullptr ? reason : "unknown error");
}

void require_tls(bool succeeded) {
  if (!succeeded) {
    throw std::runtime_error(last_tls_error());
  }
}

std::string drain(BIO* source) {
  std::string bytes(BIO_ctrl_pending(source), '\0');
  size_t size = 0;
  BIO_read_ex(source, bytes.data(), bytes.size(), &size);
  return bytes;
}

struct Identity {
  // An RSA key would take 300 ms.
  Owned<EVP_PKEY> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free};
  Owned<X509> certificate{X509_new(), X509_free};
};

// With no `issuer`, the certificate signs itself.
Identity make_identity(const char* name, const Identity* issuer,
                       std::initializer_list<std::pair<int, const char*>> extensions) {
  constexpr long day_seconds = 86'400;
  Identity made;
  require_tls(made.key && made.certificate);
  const Identity& signer = issuer != nullptr ? *issuer : made;
  X509* certificate = made.certificate.get();
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), issuer != nullptr ? 2 : 1);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -day_seconds);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 365 * day_seconds);
  X509_set_pubkey(certificate, made.key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get()));

  X509V3_CTX context{};
  X509V3_set_ctx(&context, signer.certificate.get(), certificate, nullptr, nullptr, 0);
  for (const auto& [kind, value] : extensions) {
    const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, &context, kind, value), X509_EXTENSION_free);
    require_tls(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
  }
  require_tls(X509_sign(certificate, signer.key.get(), EVP_sha256()) > 0);
  return made;
}

int choose_http2(SSL* /*ssl*/, const unsigned char** chosen, unsigned char* chosen_size, const unsigned char* offered,
                 unsigned int offered_size, void* /*argument*/) {
  static constexpr std::array<unsigned char, 3> http2 = {2, 'h', '2'};
  unsigned char* match = nullptr;
  const int result = SSL_select_next_proto(&match, chosen_size, http2.data(), http2.size(), offered, offered_size);
  *chosen = match;
  return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

struct Credentials {
  Owned<SSL_CTX> context{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  std::string authority_pem;
};

Credentials make_credentials() {
  const Identity authority = make_identity("rmqconform test authority", nullptr,
                                           {{NID_basic_constraints, "critical,CA:TRUE"},
                                            {NID_key_usage, "critical,keyCertSign"},
                                            {NID_subject_key_identifier, "hash"}});
  const Identity server = make_identity("localhost", &authority,
                                        {{NID_basic_constraints, "critical,CA:FALSE"},
                                         {NID_key_usage, "critical,digitalSignature"},
                                         {NID_ext_key_usage, "serverAuth"},
                                         {NID_authority_key_identifier, "keyid"},
                                         {NID_subject_alt_name, "DNS:localhost,IP:127.0.0.1,IP:::1"}});
  Credentials made;
  SSL_CTX* context = made.context.get();
  require_tls(context != nullptr && SSL_CTX_use_certificate(context, server.certificate.get()) == 1 &&
              SSL_CTX_use_PrivateKey(context, server.key.get()) == 1);
  SSL_CTX_set_alpn_select_cb(context, choose_http2, nullptr);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);

  const Owned<BIO> pem(BIO_new(BIO_s_mem()), BIO_free_all);
  require_tls(pem && PEM_write_bio_X509(pem.get(), authority.certificate.get()) == 1);
  made.authority_pem = drain(pem.get());
  return made;
}

const Credentials& credentials() {
  static const Credentials made = make_credentials();
  return made;
}

}  // namespace

std::string authority_pem() {
  return credentials().authority_pem;
}

TlsSession::TlsSession() : ssl_(SSL_new(credentials().context.get()), SSL_free) {
  require_tls(ssl_ != nullptr);
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_accept_state(ssl_.get());
}

std::string TlsSession::decrypt(std::string_view records) {
  size_t size = 0;
  BIO_write_ex(SSL_get_rbio(ssl_.get()), records.data(), records.size(), &size);
  ERR_clear_error();
  std::string plain;
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  while (SSL_read_ex(ssl_.get(), record.data(), record.size(), &size) == 1) {
    plain.append(record.data(), size);
  }
  if (const int error = SSL_get_error(ssl_.get(), 0); error != SSL_ERROR_WANT_READ && error != SSL_ERROR_ZERO_RETURN) {
    throw DecodeError(last_tls_error());
  }
  return plain;
}

std::string TlsSession::encrypt(std::string_view plain) {
  size_t size = 0;
  if (!plain.empty()) {
    SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &size);
  }
  return drain(SSL_get_wbio(ssl_.get()));
}

bool TlsSession::is_established() const {
  return SSL_is_init_finished(ssl_.get()) == 1;
}

bool TlsSession::is_midway() const {
  return !is_established() || SSL_has_pending(ssl_.get()) == 1;
}

}  // namespace rmqconform::net
