#pragma once

double multiply_add(double a, double b, double c);
float multiply_subtract(float a, float b, float c);
float sine(float x);
float power(float base, float exponent);
