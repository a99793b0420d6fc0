# Puts FILES into TARGET, to be listed by `rmqconform::EmbeddedFiles FUNCTION()`.
function(rmqconform_embed target function)
  set(assembly "")
  set(declarations "")
  set(rows "")
  set(index 0)
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${file}")
    set(symbol "rmqconform_${function}_${index}")
    string(APPEND assembly "${symbol}: .incbin \"${file}\"\n${symbol}_end:\n")
    string(APPEND declarations "extern \"C\" const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND rows "{\"${path}\", {${symbol}, ${symbol}_end}},\n")
    math(EXPR index "${index} + 1")
  endforeach()
  set(source "${PROJECT_BINARY_DIR}/generated/${function}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include <vector>
#include "base/embedded.hpp"
asm(R"embed(.pushsection .rodata
@assembly@.popsection)embed");
#pragma GCC visibility push(hidden)
@declarations@#pragma GCC visibility pop
namespace rmqconform {
EmbeddedFiles @function@() {
  static const std::vector<EmbeddedFile> files = {@rows@};
  return files;
}
}
]])
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE "${source}")
endfunction()
