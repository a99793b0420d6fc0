#pragma once

#include <array>
#include <string_view>

namespace rmqconform::wire {

// The languages that a server knows clients by. A binary header names one by its place here.
inline constexpr auto languages =
    std::to_array<std::string_view>({"JAVA", "CPP", "DOTNET", "PYTHON", "DELPHI", "ERLANG", "RUBY", "OTHER", "HTTP",
                                     "GO", "PHP", "OMS", "RUST", "NODE_JS"});

}  // namespace rmqconform::wire
