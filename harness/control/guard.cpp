#include "harness/control/guard.hpp"

#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/net/port.hpp"

namespace rmqconform::control {
namespace {

// A page whose own name has been pointed at 127.0.0.1 counts as same-origin, but still sends that name.
bool names_loopback(const std::string& host_header) {
  const bool has_port = !host_header.ends_with(']') && host_header.find(':') != std::string::npos;
  const auto address = Address::parse(has_port ? host_header : host_header + ":80");
  return address && net::is_loopback(lower(address->host));
}

bool carries_token(const Request& request, const std::string& token) {
  constexpr std::string_view scheme = "bearer ";
  const std::string* given = request.header("authorization");
  // Digests are compared, so that the time taken says nothing of the token.
  return given != nullptr && lower(*given).starts_with(scheme) && sha256(given->substr(scheme.size())) == sha256(token);
}

bool is_json(std::string_view content_type) {
  return lower(content_type.substr(0, content_type.find_first_of("; "))) == "application/json";
}

}  // namespace

std::optional<Response> refusal_of(const Request& request, const std::string& token) {
  const std::string* site = request.header("sec-fetch-site");
  if (request.header("origin") != nullptr || (site != nullptr && *site != "none")) {
    return error_response(403, "web pages may not use this API, and the Origin or Sec-Fetch-Site header names one");
  }
  const std::string* host = request.header("host");
  if (token.empty() && (host == nullptr || !names_loopback(*host))) {
    return error_response(403, "the Host header must be localhost or a loopback address, unless there is a token");
  }
  if (!token.empty() && !carries_token(request, token)) {
    Response response =
        error_response(401, "this needs the header \"Authorization: Bearer TOKEN\" with the right token");
    response.headers.emplace_back("WWW-Authenticate", "Bearer");
    return response;
  }
  const std::string* content_type = request.header("content-type");
  if (!request.body.empty() && (content_type == nullptr || !is_json(*content_type))) {
    return error_response(415, "a body needs the header \"Content-Type: application/json\"");
  }
  return std::nullopt;
}

}  // namespace rmqconform::control
