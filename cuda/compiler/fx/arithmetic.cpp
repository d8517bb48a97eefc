// SPIR-V's arithmetic as CUDA, with HLSL's meaning where the two differ.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cmath>

#include "cuda/compiler/fx/scalars.hpp"

namespace cupost::fx {
namespace {

using Patterns = std::map<uint32_t, const char*>;

const Patterns kOperators{{spv::OpFAdd, "{0} + {1}"},
                          {spv::OpIAdd, "{0} + {1}"},
                          {spv::OpFSub, "{0} - {1}"},
                          {spv::OpISub, "{0} - {1}"},
                          {spv::OpFMul, "{0} * {1}"},
                          {spv::OpIMul, "{0} * {1}"},
                          {spv::OpFDiv, "{0} / {1}"},
                          {spv::OpVectorTimesScalar, "{0} * {1}"},
                          {spv::OpMatrixTimesScalar, "{0} * {1}"},
                          {spv::OpFNegate, "-{0}"},
                          {spv::OpSNegate, "-{0}"},
                          // glslang gives HLSL's % as a modulo, but it is a remainder.
                          {spv::OpFMod, "{0} - {1} * truncf(__fdiv_rn({0}, {1}))"},
                          {spv::OpFRem, "{0} - {1} * truncf(__fdiv_rn({0}, {1}))"},
                          {spv::OpSMod, "signed_remainder({0}, {1})"},
                          {spv::OpSRem, "signed_remainder({0}, {1})"},
                          {spv::OpUMod, "unsigned_remainder({0}, {1})"},
                          {spv::OpSDiv, "signed_quotient({0}, {1})"},
                          {spv::OpUDiv, "unsigned_quotient({0}, {1})"},
                          {spv::OpShiftLeftLogical, "{0} << ({1} & 31)"},
                          {spv::OpShiftRightLogical, "{0} >> ({1} & 31)"},
                          {spv::OpShiftRightArithmetic, "int({0}) >> ({1} & 31)"},
                          {spv::OpBitwiseAnd, "{0} & {1}"},
                          {spv::OpBitwiseOr, "{0} | {1}"},
                          {spv::OpBitwiseXor, "{0} ^ {1}"},
                          {spv::OpNot, "~{0}"},
                          {spv::OpBitCount, "__popc({0})"},
                          {spv::OpBitReverse, "__brev({0})"},
                          {spv::OpLogicalAnd, "{0} && {1}"},
                          {spv::OpLogicalOr, "{0} || {1}"},
                          {spv::OpLogicalNot, "!{0}"},
                          {spv::OpLogicalEqual, "{0} == {1}"},
                          {spv::OpLogicalNotEqual, "{0} != {1}"},
                          {spv::OpIEqual, "{0} == {1}"},
                          {spv::OpINotEqual, "{0} != {1}"},
                          {spv::OpULessThan, "{0} < {1}"},
                          {spv::OpULessThanEqual, "{0} <= {1}"},
                          {spv::OpUGreaterThan, "{0} > {1}"},
                          {spv::OpUGreaterThanEqual, "{0} >= {1}"},
                          {spv::OpSLessThan, "int({0}) < int({1})"},
                          {spv::OpSLessThanEqual, "int({0}) <= int({1})"},
                          {spv::OpSGreaterThan, "int({0}) > int({1})"},
                          {spv::OpSGreaterThanEqual, "int({0}) >= int({1})"},
                          {spv::OpFOrdEqual, "{0} == {1}"},
                          {spv::OpFOrdNotEqual, "{0} != {1}"},
                          {spv::OpFUnordNotEqual, "{0} != {1}"},
                          {spv::OpFOrdLessThan, "{0} < {1}"},
                          {spv::OpFOrdLessThanEqual, "{0} <= {1}"},
                          {spv::OpFOrdGreaterThan, "{0} > {1}"},
                          {spv::OpFOrdGreaterThanEqual, "{0} >= {1}"},
                          {spv::OpIsNan, "{0} != {0}"},
                          {spv::OpIsInf, "fabsf({0}) > 3.4028235e38F"},
                          {spv::OpSelect, "{0} ? {1} : {2}"},
                          {spv::OpConvertFToS, "word_of({0})"},
                          {spv::OpConvertFToU, "__float2uint_rz({0})"},
                          {spv::OpConvertSToF, "signed_float({0})"},
                          {spv::OpConvertUToF, "float({0})"}};

const Patterns kDerivatives{{spv::OpDPdx, "ddx({0})"},       {spv::OpDPdxFine, "ddx({0})"},
                            {spv::OpDPdxCoarse, "ddx({0})"}, {spv::OpDPdy, "ddy({0})"},
                            {spv::OpDPdyFine, "ddy({0})"},   {spv::OpDPdyCoarse, "ddy({0})"},
                            {spv::OpFwidth, "width_of({0})"}};

const Patterns kFunctions{{GLSLstd450Round, "rintf({0})"},
                          {GLSLstd450RoundEven, "rintf({0})"},
                          {GLSLstd450Trunc, "truncf({0})"},
                          {GLSLstd450Floor, "floorf({0})"},
                          {GLSLstd450Ceil, "ceilf({0})"},
                          {GLSLstd450Fract, "{0} - floorf({0})"},
                          {GLSLstd450FAbs, "fabsf({0})"},
                          {GLSLstd450SAbs, "int({0}) < 0 ? -{0} : {0}"},
                          {GLSLstd450FSign, "sign_of({0})"},
                          {GLSLstd450SSign, "(int({0}) > 0) - (int({0}) < 0)"},
                          {GLSLstd450Radians, "{0} * 0.017453292F"},
                          {GLSLstd450Degrees, "{0} * 57.29578F"},
                          {GLSLstd450Sin, "sinf({0})"},
                          {GLSLstd450Cos, "cosf({0})"},
                          {GLSLstd450Tan, "tanf({0})"},
                          {GLSLstd450Asin, "asinf({0})"},
                          {GLSLstd450Acos, "acosf({0})"},
                          {GLSLstd450Atan, "atanf({0})"},
                          {GLSLstd450Sinh, "sinhf({0})"},
                          {GLSLstd450Cosh, "coshf({0})"},
                          {GLSLstd450Tanh, "tanhf({0})"},
                          {GLSLstd450Atan2, "atan2f({0}, {1})"},
                          {GLSLstd450Pow, "power({0}, {1})"},
                          {GLSLstd450Exp, "expf({0})"},
                          {GLSLstd450Exp2, "exp2f({0})"},
                          {GLSLstd450Log, "logf({0})"},
                          {GLSLstd450Log2, "log2f({0})"},
                          {GLSLstd450Sqrt, "sqrtf({0})"},
                          {GLSLstd450InverseSqrt, "rsqrtf({0})"},
                          {GLSLstd450FMin, "min({0}, {1})"},
                          {GLSLstd450NMin, "min({0}, {1})"},
                          {GLSLstd450UMin, "min({0}, {1})"},
                          {GLSLstd450FMax, "max({0}, {1})"},
                          {GLSLstd450NMax, "max({0}, {1})"},
                          {GLSLstd450UMax, "max({0}, {1})"},
                          {GLSLstd450SMin, "min(int({0}), int({1}))"},
                          {GLSLstd450SMax, "max(int({0}), int({1}))"},
                          {GLSLstd450FClamp, "min(max({0}, {1}), {2})"},
                          {GLSLstd450NClamp, "min(max({0}, {1}), {2})"},
                          {GLSLstd450UClamp, "min(max({0}, {1}), {2})"},
                          {GLSLstd450SClamp, "min(max(int({0}), int({1})), int({2}))"},
                          {GLSLstd450FMix, "mix({0}, {1}, {2})"},
                          {GLSLstd450Step, "{1} < {0} ? 0.0F : 1.0F"},
                          {GLSLstd450SmoothStep, "smooth_step({0}, {1}, {2})"},
                          {GLSLstd450Fma, "{0} * {1} + {2}"},
                          {GLSLstd450Ldexp, "{0} * exp2f(as_exponent({1}))"},
                          {GLSLstd450FindILsb, "__ffs({0}) - 1"},
                          {GLSLstd450FindUMsb, "31 - __clz({0})"},
                          {GLSLstd450FindSMsb, "31 - __clz(int({0}) < 0 ? ~{0} : {0})"}};

/// An operand of one scalar serves all.
Scalars each(const char* pattern, const std::vector<Scalars>& operands, size_t count, ScalarType type,
             Statements& out) {
  Scalars results;
  for (size_t i = 0; i < count; ++i) {
    const auto at = [&](size_t which) {
      return which < operands.size() ? operands[which].at(i % operands[which].size()).text : "";
    };
    const std::string first = at(0), second = at(1), third = at(2);
    results.push_back(
        out.computed(type, formatted_from(pattern, fmt::make_format_args(first, second, third))));
  }
  return results;
}

Scalars reals(const char* pattern, const std::vector<Scalars>& operands, Statements& out) {
  return each(pattern, operands, operands[0].size(), ScalarType::real, out);
}

Scalars dot(const Scalars& one, const Scalars& other, Statements& out) {
  return product(one, other, one.size(), out);
}

Scalars length(const Scalars& vector, Statements& out) {
  return vector.size() == 1 ? reals("fabsf({0})", {vector}, out)
                            : reals("sqrtf({0})", {dot(vector, vector, out)}, out);
}

/// By Laplace's expansion along the first column.
Scalar determinant(const Scalars& matrix, Statements& out) {
  if (matrix.size() == 1) return matrix[0];
  const size_t side = matrix.size() == 4 ? 2 : matrix.size() == 9 ? 3 : 4;
  std::string sum;
  for (size_t row = 0; row < side; ++row) {
    Scalars minor;
    for (size_t i = side; i < matrix.size(); ++i) {
      if (i % side != row) minor.push_back(matrix[i]);
    }
    sum += formatted(" {} {} * {}", row % 2 == 0 ? '+' : '-', matrix[row].text, determinant(minor, out).text);
  }
  return out.real(sum);
}

Scalars refracted(const Scalars& ray, const Scalars& normal, const Scalars& ratio, Statements& out) {
  const Scalars cosine = dot(normal, ray, out);
  const Scalars square = reals("1 - {0} * {0} * (1 - {1} * {1})", {ratio, cosine}, out);
  const Scalars along = reals("{0} * {1} + sqrtf({2})", {ratio, cosine, square}, out);
  const Scalars bent = reals("{0} - {1} * {2}", {reals("{0} * {1}", {ray, ratio}, out), normal, along}, out);
  return reals("{1} < 0 ? 0 : {0}", {bent, square}, out);
}

bool are_all(const Scalars& scalars, float value) {
  return std::ranges::all_of(scalars, [value](const Scalar& scalar) { return scalar.real() == value; });
}

/// Shader compilers multiply for a small whole exponent, and effects count on that for negative bases.
const char* special_case(uint32_t which, const std::vector<Scalars>& operands) {
  if (which == GLSLstd450FClamp && are_all(operands[1], 0) && are_all(operands[2], 1))
    return "saturated({0})";
  if (which != GLSLstd450Pow) return nullptr;
  if (are_all(operands[1], 1)) return "{0}";
  if (are_all(operands[1], 2)) return "{0} * {0}";
  if (are_all(operands[1], 3)) return "{0} * {0} * {0}";
  return are_all(operands[1], 4) ? "({0} * {0}) * ({0} * {0})" : nullptr;
}

}  // namespace

bool is_constant(const Scalars& scalars) {
  return std::ranges::all_of(scalars, [](const Scalar& scalar) { return scalar.bits.has_value(); });
}

Scalar literal(ScalarType type, uint32_t bits) {
  if (type == ScalarType::truth) return {bits != 0 ? "true" : "false", bits};
  if (type == ScalarType::word) return {formatted("{}U", bits), bits};
  const auto value = std::bit_cast<float>(bits);
  return {std::isfinite(value) ? formatted("({:.9e}F)", static_cast<double>(value))
                               : formatted("from_bits({}U)", bits),
          bits};
}

Scalars product(const Scalars& left, const Scalars& right, size_t inner, Statements& out) {
  const size_t rows = left.size() / inner;
  Scalars results;
  for (size_t column = 0; column < right.size() / inner; ++column) {
    for (size_t row = 0; row < rows; ++row) {
      std::vector<std::string> terms;
      for (size_t i = 0; i < inner; ++i)
        terms.push_back(left.at(i * rows + row).text + " * " + right.at(column * inner + i).text);
      results.push_back(out.real(joined(terms, " + ")));
    }
  }
  return results;
}

std::optional<Scalars> compute(spv::Op op, const std::vector<Scalars>& operands, size_t count,
                               ScalarType type, Statements& out) {
  if (kOperators.contains(op)) return each(kOperators.at(op), operands, count, type, out);
  if (kDerivatives.contains(op)) {
    out.needs_quads = true;
    return each(kDerivatives.at(op), operands, count, type, out);
  }
  switch (op) {
    case spv::OpBitcast:
      return each(type == ScalarType::real ? "as_float({0})" : "as_word({0})", operands, count, type, out);
    case spv::OpDot:
    case spv::OpVectorTimesMatrix: return product(operands[0], operands[1], operands[0].size(), out);
    case spv::OpMatrixTimesVector: return product(operands[0], operands[1], operands[1].size(), out);
    case spv::OpAny:
    case spv::OpAll: {
      std::vector<std::string> terms;
      for (const Scalar& scalar : operands[0]) terms.push_back(scalar.text);
      return Scalars{out.computed(type, joined(terms, op == spv::OpAny ? " || " : " && "))};
    }
    case spv::OpVectorExtractDynamic: {
      std::string choice;
      for (size_t i = 0; i + 1 < operands[0].size(); ++i)
        choice += formatted("{} == {} ? {} : ", operands[1][0].text, i, operands[0][i].text);
      return Scalars{out.computed(type, choice + operands[0].back().text)};
    }
    case spv::OpVectorInsertDynamic: {
      Scalars results = operands[0];
      for (size_t i = 0; i < count; ++i)
        results[i] = out.computed(type, formatted("{} == {} ? {} : {}", operands[2][0].text, i,
                                                  operands[1][0].text, results[i].text));
      return results;
    }
    default: return std::nullopt;
  }
}

std::optional<Scalars> compute_extended(uint32_t which, const std::vector<Scalars>& operands, size_t count,
                                        ScalarType type, Statements& out) {
  // The optimiser makes these and cannot fold them, but the usual triangle must be known by its constants.
  if (which == GLSLstd450Fma && std::ranges::all_of(operands, is_constant)) {
    Scalars results;
    for (size_t i = 0; i < count; ++i)
      results.push_back(literal(
          type,
          std::bit_cast<uint32_t>(*operands[0][i].real() * *operands[1][i].real() + *operands[2][i].real())));
    return results;
  }
  if (const char* pattern = special_case(which, operands)) return each(pattern, operands, count, type, out);
  if (kFunctions.contains(which)) return each(kFunctions.at(which), operands, count, type, out);
  const Scalars& first = operands[0];
  switch (which) {
    case GLSLstd450Length: return length(first, out);
    case GLSLstd450Distance: return length(reals("{0} - {1}", operands, out), out);
    case GLSLstd450Normalize:
      return reals("{0} * {1}", {first, reals("rsqrtf({0})", {dot(first, first, out)}, out)}, out);
    case GLSLstd450Reflect:
      return reals("{0} - 2 * {2} * {1}", {first, operands[1], dot(first, operands[1], out)}, out);
    case GLSLstd450Refract: return refracted(first, operands[1], operands[2], out);
    case GLSLstd450FaceForward:
      return reals("{1} < 0 ? {0} : -{0}", {first, dot(operands[1], operands[2], out)}, out);
    case GLSLstd450Determinant: return Scalars{determinant(first, out)};
    case GLSLstd450Cross: {
      const auto turned = [](const Scalars& v, size_t by) {
        return Scalars{v[by], v[(by + 1) % 3], v[(by + 2) % 3]};
      };
      return reals("{0} * {1} - {2}",
                   {turned(first, 1), turned(operands[1], 2),
                    reals("{0} * {1}", {turned(first, 2), turned(operands[1], 1)}, out)},
                   out);
    }
    case GLSLstd450ModfStruct: {
      Scalars parts = reals("{0} - truncf({0})", operands, out);
      std::ranges::copy(reals("truncf({0})", operands, out), std::back_inserter(parts));
      return parts;
    }
    case GLSLstd450FrexpStruct: {
      const Scalars exponents =
          each("{0} == 0 ? 0 : word_of(logbf({0})) + 1", operands, first.size(), ScalarType::word, out);
      Scalars parts = reals("ldexpf({0}, -int({1}))", {first, exponents}, out);
      std::ranges::copy(exponents, std::back_inserter(parts));
      return parts;
    }
    case GLSLstd450PackHalf2x16:
      return each("HalfCodec::pack({0}, {1})", {{first[0]}, {first[1]}}, 1, type, out);
    case GLSLstd450UnpackHalf2x16: {
      const Scalars halves{out.variable(type), out.variable(type)};
      out.add(formatted("HalfCodec::unpack({}, {}, {});", first[0].text, halves[0].text, halves[1].text));
      return halves;
    }
    default: return std::nullopt;
  }
}

}  // namespace cupost::fx
