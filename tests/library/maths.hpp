// <cmath> as it is commonly written, and the libraries that build on it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
#include <ringlet/actor.hpp>
#include <type_traits>

#if __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#endif

#include "findings.hpp"

using std::abs, std::isnan, std::pow, std::sqrt;

// NOLINTBEGIN(performance-type-promotion-in-math-fn): the promotions are under test
namespace library {

static_assert(std::is_same_v<decltype(std::pow(1.0F, 2)), double>);
static_assert(std::is_same_v<decltype(std::fmod(1.0F, 2.0F)), float>);
static_assert(std::is_same_v<decltype(std::isnan(1.0F)), bool>);
static_assert(std::is_same_v<decltype(INFINITY), float>);

inline void use_mixed_types(Findings& found, int n) {
  const float x = static_cast<float>(n) / 8;
  int exponent = 0;
  found.exact(__LINE__, std::fmod(x + 400, 360.0), std::fmax(x, 1), std::copysign(n, -x),
              std::floor(n), std::fma(x, n, 0.5), std::remainder(n, 2.5F), std::lround(n),
              std::ldexp(n, 2), std::frexp(n, &exponent), std::lerp(x, 2, 0.25));
  found.exact(__LINE__, M_PI, M_E, M_SQRT2, M_PI_2, M_PI_4, M_1_PI, M_2_PI, M_2_SQRTPI, M_SQRT1_2,
              M_LN2, M_LN10, M_LOG2E, M_LOG10E);
  found.exact(__LINE__, std::isnan(x * NAN), std::isinf(x * HUGE_VAL), std::isfinite(n),
              std::signbit(-x), std::isnormal(x), std::fpclassify(x * 1e-40F), std::isless(x, n),
              std::isunordered(x, NAN));
  found.near(__LINE__, std::atan2(x, n), std::pow(x, n), std::pow(2, x), std::hypot(n, x),
             std::hypot(x, 2, n), std::log(n), cos(n), fmod(x, 0.3));
}

inline void use_the_namespace(Findings& found, int n) {
  using namespace std;
  const uintptr_t wide = max<uint64_t>(2, static_cast<uint_fast32_t>(n));
  const char word[] = "word";
  found.exact(__LINE__, wide, min(n, 3), abs(-n), abs(-0.5 * n), sqrt(2.0 * n), sqrt(n),
              floor(0.3F), isnan(1.0 * n), strlen(word), size(word));
  found.near(__LINE__, exp(0.1 * n), pow(1.5, n), pow(n, 2), sin(n));
}

struct Body {
  char first = 1;
  glm::vec3 position{1, 2, 3};
  glm::quat turn{1, 0, 0, 0};
#if __has_include(<cuda_fp16.h>)
  char second = 2;
  __half mass = __float2half(1.3F);
#endif

  Findings found;

  const Findings& on(int n) {
    found.size = 0;
    use_mixed_types(found, n);
    use_the_namespace(found, n);

    const auto x = static_cast<float>(n);
    position = glm::clamp(glm::cross(position, glm::vec3{x, 1, 0}) + glm::vec3{x}, -20.0F, 20.0F);
    found.exact(__LINE__, first, position.x, position.y, position.z, glm::dot(position, position));
    turn *= glm::angleAxis(x, glm::normalize(position));
    const glm::vec4 moved =
        glm::inverse(glm::translate(glm::mat4_cast(turn), position)) * glm::vec4{1};
    found.near(__LINE__, glm::length(position), glm::length(moved), turn.w);
#if __has_include(<cuda_fp16.h>)
    mass = __hadd(mass, __float2half(x / 3));
    mass *= __float2half(0.7F);
    found.exact(__LINE__, second, __half2float(mass));
#endif
    return found;
  }
};
RINGLET_ACTOR(Body, int);

}  // namespace library
// NOLINTEND(performance-type-promotion-in-math-fn)
