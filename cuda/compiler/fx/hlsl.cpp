#include "cuda/compiler/fx/hlsl.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <charconv>
#include <spirv-tools/optimizer.hpp>

#include "cuda/compiler/fx/inlining.hpp"

namespace cupost::fx {
namespace {

// glslang passes a `const` parameter by value.
constexpr const char* kPrelude = R"(
float4 cupost_call_sample(const int s, const float2 at, const int2 by) { return 0; }
float4 cupost_call_sample_level(const int s, const float2 at, const int2 by, const float level) { return 0; }
float4 cupost_call_gather(const int s, const float2 at, const int2 by, const int channel) { return 0; }
float4 cupost_call_fetch(const int s, const int2 at, const int level) { return 0; }
int2 cupost_call_size(const int s, const int level) { return 0; }
uint cupost_call_word(const int which) { return 0; }
uint cupost_call_random(const int which) { return 0; }
float2 cupost_call_frame() { return 0; }
bool cupost_call_has_depth() { return false; }
uint cupost_call_number() { return 0; }
float2 cupost_call_position() { return 0; }
void cupost_call_triangle(const float4 a, const float4 b, const float4 c) {}
float cupost_call_interpolate(const float a, const float b, const float c) { return 0; }
void cupost_call_result(const int which, const float4 value) {}
void cupost_call_discard() {}

struct cupost_sampler { int s; };
void cupost_discard() { cupost_call_discard(); }
float4 tex2D(cupost_sampler s, float2 at) { return cupost_call_sample(s.s, at, int2(0, 0)); }
float4 tex2D(cupost_sampler s, float2 at, int2 by) { return cupost_call_sample(s.s, at, by); }
float4 tex2Doffset(cupost_sampler s, float2 at, int2 by) { return tex2D(s, at, by); }
float4 tex2Dlod(cupost_sampler s, float4 at, int2 by) { return cupost_call_sample_level(s.s, at.xy, by, at.w); }
float4 tex2Dlod(cupost_sampler s, float4 at) { return tex2Dlod(s, at, int2(0, 0)); }
float4 tex2Dlodoffset(cupost_sampler s, float4 at, int2 by) { return tex2Dlod(s, at, by); }
float4 tex2Dgrad(cupost_sampler s, float2 at, float2 across, float2 down, int2 by = int2(0, 0)) {
  const float2 size = cupost_call_size(s.s, 0);
  return cupost_call_sample_level(s.s, at, by, log2(max(length(across * size), length(down * size))));
}
float4 tex2Dproj(cupost_sampler s, float4 at) { return tex2D(s, at.xy / at.w); }
float4 tex2Dfetch(cupost_sampler s, int2 at, int level) { return cupost_call_fetch(s.s, at, level); }
float4 tex2Dfetch(cupost_sampler s, int at) { return tex2Dfetch(s, int2(at, at), 0); }
float4 tex2Dfetch(cupost_sampler s, int2 at) { return tex2Dfetch(s, at, 0); }
float4 tex2Dfetch(cupost_sampler s, int4 at) { return tex2Dfetch(s, at.xy, at.w); }
int2 tex2Dsize(cupost_sampler s, int level = 0) { return cupost_call_size(s.s, level); }
float4 tex2Dgatheroffset(cupost_sampler s, float2 at, int2 by, int c) { return cupost_call_gather(s.s, at, by, c); }
float4 tex2Dgather(cupost_sampler s, float2 at, int c) { return tex2Dgatheroffset(s, at, int2(0, 0), c); }
float4 tex2DgatherR(cupost_sampler s, float2 at, int2 by = int2(0, 0)) { return tex2Dgatheroffset(s, at, by, 0); }
float4 tex2DgatherG(cupost_sampler s, float2 at, int2 by = int2(0, 0)) { return tex2Dgatheroffset(s, at, by, 1); }
float4 tex2DgatherB(cupost_sampler s, float2 at, int2 by = int2(0, 0)) { return tex2Dgatheroffset(s, at, by, 2); }
float4 tex2DgatherA(cupost_sampler s, float2 at, int2 by = int2(0, 0)) { return tex2Dgatheroffset(s, at, by, 3); }
float normalize(float value) { return value / abs(value); }
float2 cupost_pingpong(float way, float low, float span) {
  const float phase = frac(way / (2 * span)) * 2 * span;
  return float2(low + span - abs(phase - span), phase < span ? 1 : -1);
}
)";

/// glslang has HLSL's own functions of these names, which take other samplers.
std::string with_own_sampling(std::string text) {
  for (size_t at = 0; (at = text.find(" tex2D", at)) != std::string::npos; at += 4)
    text.insert(at + 1, "fx__");
  return text;
}

const std::vector<std::string> kOptimizations{"--eliminate-dead-functions",
                                              "--eliminate-dead-branches",
                                              "--merge-return",
                                              "--inline-entry-points-exhaustive",
                                              "--eliminate-dead-functions",
                                              "--private-to-local",
                                              "--eliminate-local-single-block",
                                              "--eliminate-local-single-store",
                                              "--eliminate-dead-code-aggressive",
                                              "--scalar-replacement=16",
                                              "--convert-local-access-chains",
                                              "--eliminate-dead-code-aggressive",
                                              "--ssa-rewrite",
                                              "--ccp",
                                              "--simplify-instructions",
                                              "--eliminate-dead-branches",
                                              "--simplify-instructions",
                                              "--eliminate-dead-code-aggressive"};

}  // namespace

Hlsl::Hlsl(const EffectSource& effect, const std::set<std::string>& names,
           const std::map<const Declaration*, std::string>& definitions)
    : text_(kPrelude) {
  std::ranges::replace(text_, '\n', ' ');
  // glslang loses track of calls in a global's initialiser.
  Tokens assignments;
  for (const size_t place : effect.reached_from(names)) {
    const Declaration& declaration = effect.declarations[place];
    const Token& name = declaration.self.name;
    switch (declaration.kind) {
      case Declaration::Kind::texture: break;
      case Declaration::Kind::storage: name.refuse("storage objects are not supported");
      case Declaration::Kind::sampler:
        add(name.with(formatted("static const cupost_sampler {} = {{ {} }};", declaration.name, place)));
        break;
      case Declaration::Kind::uniform:
        add(name.with(formatted("static {} {};", declaration.self.type, declaration.name)));
        assignments.push_back(
            name.with(formatted("{} = {};", declaration.name, definitions.at(&declaration))));
        break;
      default: add(declaration.code.tokens);
    }
  }
  text_ += " void cupost_main() {";
  add(assignments);
}

void Hlsl::add(const Token& token) {
  if (lines_.empty() || lines_.back().line != token.line || lines_.back().file != token.file) {
    lines_.push_back(token);
    text_ += '\n';
  }
  if (token.is_string() || token.text.starts_with('#'))
    token.refuse("{} cannot stand here", abridged(token.text));
  text_.append(" ").append(token.text);
}

void Hlsl::add(const Tokens& tokens) {
  for (const Token& token : tokens) add(token);
}

/// A line of the log is such as "ERROR: 0:12: 'x' : unknown variable".
void Hlsl::refuse(const std::string& log, const Token& blamed) const {
  constexpr std::string_view kStart = "ERROR: 0:";
  const size_t start = log.find(kStart);
  if (start == std::string::npos) blamed.refuse("{}", printable(as_written(std::string(trimmed(log)))));
  std::string_view message = std::string_view(log).substr(start + kStart.size());
  message = message.substr(0, message.find('\n'));
  size_t line = 0;
  std::from_chars(message.data(), message.data() + message.size(), line);
  const Token& place = line >= 2 && line - 2 < lines_.size() ? lines_[line - 2] : blamed;
  place.refuse("{}", printable(as_written(std::string(trimmed(message.substr(message.find(':') + 1))))));
}

std::vector<uint32_t> Hlsl::compile(const Token& blamed) const {
  [[maybe_unused]] static const bool is_ready = glslang::InitializeProcess();
  const auto messages =
      EShMessages(EShMsgReadHlsl | EShMsgSpvRules | EShMsgVulkanRules | EShMsgSuppressWarnings);
  const std::string text = with_own_sampling(text_) + "}";
  const char* const start = text.c_str();
  glslang::TShader shader(EShLangFragment);
  shader.setStrings(&start, 1);
  shader.setEntryPoint("cupost_main");
  shader.setEnvInput(glslang::EShSourceHlsl, EShLangFragment, glslang::EShClientVulkan, 100);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_0);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_0);
  if (!shader.parse(GetDefaultResources(), 100, false, messages)) refuse(shader.getInfoLog(), blamed);
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(messages)) refuse(program.getInfoLog(), blamed);
  std::vector<uint32_t> words;
  glslang::GlslangToSpv(*program.getIntermediate(EShLangFragment), words);
  prepare_for_inlining(words, kCallPrefix, blamed);

  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_0);
  std::string complaint;
  optimizer.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                                   const char* message) { complaint = message; });
  optimizer.RegisterPassesFromFlags(kOptimizations);
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  std::vector<uint32_t> optimized;
  if (!optimizer.Run(words.data(), words.size(), &optimized, options))
    blamed.refuse("the shader cannot be translated: {}", printable(complaint));
  return optimized;
}

}  // namespace cupost::fx
