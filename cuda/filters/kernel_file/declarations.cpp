#include "cuda/filters/kernel_file/declarations.hpp"

#include <charconv>
#include <climits>
#include <cmath>
#include <limits>
#include <utility>

#include "common/text.hpp"
#include "cuda/filters/kernel_file/tokens.hpp"

namespace cupost::kernel_files {
namespace {

constexpr unsigned kMostThreads = 1024;
constexpr size_t kMostChoices = 64;

class Parser {
 public:
  Parser(std::string_view text, const std::string& name, Declarations& found)
      : tokens_(text), name_(name), found_(found) {}

  std::vector<std::string> run() {
    bool is_global = false, follows_member_access = false;
    while (tokens_.peek().kind != Token::Kind::end) {
      const Token token = tokens_.next();
      line_ = token.line;
      if (token.starts_line && token.is("#")) directive();
      is_global = token.is("__global__") || (is_global && !token.is(";") && !token.is("{"));
      const bool is_member = std::exchange(follows_member_access, token.is(".") || token.is(">"));
      if (token.kind != Token::Kind::word || !tokens_.peek().is("(")) continue;
      if (is_member && (token.is("depth") || token.is("has_depth"))) found_.reads_depth = true;
      if (token.is("previous")) found_.reads_previous = true;
      if (token.is("shade")) found_.has_shade = true;
      if (token.is("process") && is_global) found_.has_process = true;
      if (!token.in_directive) declaration(token.text);
    }
    return includes_;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const { fail("{}:{}: {}", name_, line_, cause); }

  [[noreturn]] void expected(std::string_view what) const {
    const Token& token = tokens_.peek();
    refuse(formatted("expected {}, not {}; write it like {}", what,
                     token.kind == Token::Kind::end ? "the end of the file"
                                                    : formatted("\"{}\"", token.text.substr(0, 40)),
                     example_));
  }

  bool accept(std::string_view text) {
    if (!tokens_.peek().is(text)) return false;
    tokens_.next();
    return true;
  }

  void require(std::string_view mark) {
    if (!accept(mark)) expected(formatted("\"{}\"", mark));
  }

  void directive() {
    if (!tokens_.peek().in_directive) return;
    if (accept("include")) {
      if (tokens_.peek().kind == Token::Kind::string) {
        includes_.emplace_back(tokens_.next().text);
      } else {
        found_.has_unknown_include = true;
      }
    } else if (accept("if") && accept("0") && tokens_.peek().starts_line) {
      skip_disabled_block();
    }
  }

  void skip_disabled_block() {
    for (int depth = 1; depth > 0 && tokens_.peek().kind != Token::Kind::end;) {
      const Token token = tokens_.next();
      if (!token.starts_line || !token.is("#")) continue;
      const std::string_view word = tokens_.peek().text;
      if (word.starts_with("if")) ++depth;
      if (word == "endif" || (depth == 1 && word.starts_with("el"))) --depth;
    }
  }

  void declaration(std::string_view macro) {
    if (macro == "CUPOST_FLOAT") {
      ranged(begin_parameter(Parameter::Kind::number, R"(CUPOST_FLOAT(strength, 0.5, 0, 1, "Help."))"));
    } else if (macro == "CUPOST_INT") {
      ranged(begin_parameter(Parameter::Kind::integer, R"(CUPOST_INT(radius, 2, 1, 8, "Help."))"));
    } else if (macro == "CUPOST_BOOL") {
      boolean(begin_parameter(Parameter::Kind::boolean, R"(CUPOST_BOOL(mirror, false, "Help."))"));
    } else if (macro == "CUPOST_CHOICE") {
      choice(begin_parameter(Parameter::Kind::choice, R"(CUPOST_CHOICE(shape, "dots lines", "Help."))"));
    } else if (macro == "CUPOST_LIGHT") {
      set_once(found_.light, light(), macro);
    } else if (macro == "CUPOST_BLOCK") {
      const Extent block = extent("CUPOST_BLOCK(16, 16)");
      if (block.width * block.height > kMostThreads) {
        refuse(formatted("a block has at most {} threads, not {}", kMostThreads, block.width * block.height));
      }
      set_once(found_.block, block, macro);
    } else if (macro == "CUPOST_TILE") {
      set_once(found_.tile, extent("CUPOST_TILE(64, 16)"), macro);
    }
  }

  template <class Setting>
  void set_once(std::optional<Setting>& setting, Setting value, std::string_view macro) const {
    if (setting) refuse(formatted("{} is given twice", macro));
    setting = value;
  }

  Parameter begin_parameter(Parameter::Kind kind, const char* example) {
    example_ = example;
    require("(");
    if (tokens_.peek().kind != Token::Kind::word) expected("a name");
    const std::string name(tokens_.next().text);
    if (name == "type" || name == "file" || name == "enabled") {
      refuse(formatted("\"{}\" has a meaning in the config already; give the parameter another name", name));
    }
    if (std::ranges::count(found_.parameters, name, &Parameter::name) != 0) {
      refuse(formatted("parameter {} is declared twice", name));
    }
    if (found_.parameters.size() == kMostParameters) {
      refuse(formatted("more than the limit of {} parameters", kMostParameters));
    }
    require(",");
    return {.name = name, .kind = kind};
  }

  void end_parameter(Parameter& parameter) {
    if (accept(",")) parameter.help = string("the help text");
    require(")");
    found_.parameters.push_back(std::move(parameter));
  }

  void ranged(Parameter parameter) {
    const bool whole = parameter.kind == Parameter::Kind::integer;
    const double default_value = number(whole);
    require(",");
    parameter.low = number(whole);
    require(",");
    parameter.high = number(whole);
    if (default_value < parameter.low || default_value > parameter.high) {
      refuse(formatted("the default of {}, {}, is not within its range of {} to {}", parameter.name,
                       default_value, parameter.low, parameter.high));
    }
    parameter.default_value = default_value;
    end_parameter(parameter);
  }

  void boolean(Parameter parameter) {
    if (!tokens_.peek().is("true") && !tokens_.peek().is("false")) expected("true or false");
    parameter.default_value = tokens_.next().is("true");
    end_parameter(parameter);
  }

  void choice(Parameter parameter) {
    const std::string words = string("the choices");
    for (size_t start = 0; (start = words.find_first_not_of(" ,", start)) != std::string::npos;) {
      const std::string word = words.substr(start, words.find_first_of(" ,", start) - start);
      if (std::ranges::count(parameter.choices, word) != 0) {
        refuse(formatted("choice {} is given twice", word));
      }
      if (parameter.choices.size() == kMostChoices) {
        refuse(formatted("more than the limit of {} choices", kMostChoices));
      }
      parameter.choices.push_back(word);
      start += word.size();
    }
    if (parameter.choices.empty()) refuse(formatted("{} has no choices", parameter.name));
    parameter.default_value = parameter.choices.front();
    end_parameter(parameter);
  }

  Light light() {
    example_ = "CUPOST_LIGHT(linear)";
    require("(");
    for (const auto& [word, light] :
         {std::pair{"stored", Light::stored}, std::pair{"display", Light::display},
          std::pair{"linear", Light::linear}, std::pair{"bounded", Light::bounded}}) {
      if (!accept(word)) continue;
      require(")");
      return light;
    }
    expected("stored, display, linear or bounded");
  }

  Extent extent(const char* example) {
    example_ = example;
    const auto side = [this](std::string_view before) {
      require(before);
      const double value = number(true);
      if (value < 1 || value > kLargestSide) refuse(formatted("{} is not from 1 to {}", value, kLargestSide));
      return static_cast<unsigned>(value);
    };
    const Extent extent{side("("), side(",")};
    require(")");
    return extent;
  }

  double number(bool whole) {
    const bool negative = !accept("+") && accept("-");
    std::string_view text = tokens_.peek().text;
    const bool has_fraction = text.find_first_of(".eE") != std::string_view::npos;
    if (has_fraction && (text.ends_with('f') || text.ends_with('F'))) text.remove_suffix(1);
    // To C++ a leading zero means octal.
    const bool is_decimal = has_fraction || text.size() == 1 || !text.starts_with('0');
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (tokens_.peek().kind != Token::Kind::number || error != std::errc() ||
        end != text.data() + text.size() || !is_decimal || (whole && has_fraction)) {
      expected(whole ? "a whole decimal number" : "a decimal number");
    }
    if (value > (whole ? INT_MAX : double{std::numeric_limits<float>::max()})) {
      refuse(formatted("{} is too large for {}", value, whole ? "an int" : "a float"));
    }
    tokens_.next();
    return negative ? -value : value;
  }

  std::string string(std::string_view what) {
    if (tokens_.peek().kind != Token::Kind::string) expected(formatted("{} in quotes", what));
    std::string text;
    while (tokens_.peek().kind == Token::Kind::string) {
      const std::string_view part = tokens_.next().text;
      for (size_t i = 0; i < part.size(); ++i) {
        if (part[i] == '\\' && i + 1 < part.size()) ++i;
        text += part[i];
      }
    }
    return text;
  }

  Tokens tokens_;
  const std::string& name_;
  Declarations& found_;
  std::vector<std::string> includes_;
  int line_ = 1;
  const char* example_ = "";
};

}  // namespace

std::vector<std::string> parse_declarations(std::string_view text, const std::string& name,
                                            Declarations& declarations) {
  return Parser(text, name, declarations).run();
}

}  // namespace cupost::kernel_files
