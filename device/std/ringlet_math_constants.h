// The macros of <cmath>, with glibc's values. libcu++ or the user may have defined some already.
// There is no `#pragma once`, since <complex> needs some of them again.
#include <limits>

#ifndef M_E
#define M_E 2.718281828459045
#endif
#ifndef M_LOG2E
#define M_LOG2E 1.4426950408889634
#endif
#ifndef M_LOG10E
#define M_LOG10E 0.4342944819032518
#endif
#ifndef M_LN2
#define M_LN2 0.6931471805599453
#endif
#ifndef M_LN10
#define M_LN10 2.302585092994046
#endif
#ifndef M_PI
#define M_PI 3.141592653589793
#endif
#ifndef M_PI_2
#define M_PI_2 1.5707963267948966
#endif
#ifndef M_PI_4
#define M_PI_4 0.7853981633974483
#endif
#ifndef M_1_PI
#define M_1_PI 0.3183098861837907
#endif
#ifndef M_2_PI
#define M_2_PI 0.6366197723675814
#endif
#ifndef M_2_SQRTPI
#define M_2_SQRTPI 1.1283791670955126
#endif
#ifndef M_SQRT2
#define M_SQRT2 1.4142135623730951
#endif
#ifndef M_SQRT1_2
#define M_SQRT1_2 0.7071067811865476
#endif
#ifndef INFINITY
#define INFINITY ::cuda::std::numeric_limits<float>::infinity()
#endif
#ifndef NAN
#define NAN ::cuda::std::numeric_limits<float>::quiet_NaN()
#endif
#ifndef HUGE_VAL
#define HUGE_VAL ::cuda::std::numeric_limits<double>::infinity()
#endif
#ifndef HUGE_VALF
#define HUGE_VALF ::cuda::std::numeric_limits<float>::infinity()
#endif

#ifndef FP_NAN
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#endif
