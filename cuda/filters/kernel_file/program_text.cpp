#include "cuda/filters/kernel_file/program_text.hpp"

#include "cuda/filters/kernel_file/tokens.hpp"

namespace cupost::kernel_files {
namespace {

std::string as_literal(const std::string& text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += c == '\n' ? ' ' : c;
  }
  return literal + '"';
}

/// What parameters.cuh and CUPOST_DETAIL_PARAMETER ask for.
std::string parameter_macros(const std::vector<Parameter>& parameters) {
  std::string list, found;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter::Kind kind = parameters[i].kind;
    const char* const type =
        kind == Parameter::Kind::number ? "float" : (kind == Parameter::Kind::boolean ? "bool" : "int");
    list += formatted(" CUPOST_DETAIL_X({}, {}, {})", type, parameters[i].name, i);
    found += formatted("#define CUPOST_DETAIL_FOUND_{} ~, CUPOST_DETAIL_SETTABLE\n", parameters[i].name);
  }
  return formatted(
      "#define CUPOST_DETAIL_PARAMETERS(CUPOST_DETAIL_X){}\n#define CUPOST_DETAIL_PARAMETER_COUNT {}\n{}",
      list, parameters.size(), found);
}

/// The text with CUPOST_DETAIL_PROCESS in each definition of the kernel. Other things of that name stay.
std::string with_process_wrapped(std::string_view text) {
  std::string result;
  const char* copied = text.data();
  bool is_global = false;
  for (Tokens tokens(text); tokens.peek().kind != Token::Kind::end;) {
    const Token token = tokens.next();
    is_global = token.is("__global__") || (is_global && !token.is(";") && !token.is("{"));
    if (!is_global || !token.is("process") || !tokens.peek().is("(")) continue;
    while (tokens.peek().kind != Token::Kind::end && !tokens.peek().is("{") && !tokens.peek().is(";")) {
      tokens.next();
    }
    if (!tokens.peek().is("{")) continue;
    result.append(copied, token.text.data()).append("CUPOST_DETAIL_PROCESS");
    copied = token.text.data() + token.text.size();
  }
  return result.append(copied, text.data() + text.size());
}

bool wraps_process(const Source& source) {
  return source.declarations.has_process && !source.declarations.parameters.empty();
}

}  // namespace

std::string program_text(const Source& source) {
  const std::string& own = source.files.front().text;
  const std::string text = wraps_process(source) ? with_process_wrapped(own) : own;
  // The compiler reads headers for itself, so only a macro reaches a definition in one.
  const bool is_in_header = wraps_process(source) && text == own;
  // The directive makes the compiler count the user's lines as the user does.
  return formatted(
      "{}#include <cupost/detail/runtime.cuh>\n{}#line 1 {}\n{}\n\n#include <cupost/detail/entry.cuh>\n",
      parameter_macros(source.declarations.parameters),
      is_in_header ? "#define process(...) CUPOST_DETAIL_PROCESS(__VA_ARGS__)\n" : "",
      as_literal(source.path()), text);
}

const char* process_name(const Source& source) {
  return wraps_process(source) ? "cupost_process" : "process";
}

}  // namespace cupost::kernel_files
