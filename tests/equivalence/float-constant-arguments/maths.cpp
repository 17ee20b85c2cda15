// Apart from their callers, so that the compiler never sees their arguments.
#include "maths.h"
#include <cmath>

double multiply_add(double a, double b, double c) { return a * b + c; }
float multiply_subtract(float a, float b, float c) { return a * b - c; }
float sine(float x) { return sinf(x); }
float power(float base, float exponent) { return powf(base, exponent); }
