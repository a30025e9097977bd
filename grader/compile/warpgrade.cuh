// <warpgrade.h>: what a harness can ask of warpgrade, on either device. None of these counts as a runtime call,
// and none flushes what kernels printed.
#ifndef WARPGRADE_HARNESS_HEADER
#define WARPGRADE_HARNESS_HEADER

#include <stddef.h>

struct __half;
struct __nv_bfloat16;

extern "C" {
// Prints to stdout, and also to the text that `output: {from: harness}` reads, which printf cannot reach.
void warpgrade_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
void warpgrade_fill_input(void *pointer, size_t count, int number_class, int size, double min, double max);
void warpgrade_take_result(const char *name, const void *pointer, size_t bytes);
}

namespace warpgrade_detail {
enum { SIGNED, UNSIGNED, FLOAT, BFLOAT };
template <typename T> struct number {
    static_assert(sizeof(T) == 0, "warpgrade_input needs a pointer to numbers; cast a float4 * to float *");
};
#define WARPGRADE_NUMBER(type, kind) \
    template <> struct number<type> { static const int number_class = kind; };
WARPGRADE_NUMBER(char, (char)-1 < 1 ? SIGNED : UNSIGNED)
WARPGRADE_NUMBER(signed char, SIGNED)
WARPGRADE_NUMBER(short, SIGNED)
WARPGRADE_NUMBER(int, SIGNED)
WARPGRADE_NUMBER(long, SIGNED)
WARPGRADE_NUMBER(long long, SIGNED)
WARPGRADE_NUMBER(bool, UNSIGNED)
WARPGRADE_NUMBER(unsigned char, UNSIGNED)
WARPGRADE_NUMBER(unsigned short, UNSIGNED)
WARPGRADE_NUMBER(unsigned, UNSIGNED)
WARPGRADE_NUMBER(unsigned long, UNSIGNED)
WARPGRADE_NUMBER(unsigned long long, UNSIGNED)
WARPGRADE_NUMBER(__half, FLOAT)
WARPGRADE_NUMBER(float, FLOAT)
WARPGRADE_NUMBER(double, FLOAT)
WARPGRADE_NUMBER(__nv_bfloat16, BFLOAT)
#undef WARPGRADE_NUMBER
} // namespace warpgrade_detail

// Waits for all streams, then fills device or host memory with secret values from min to max. The solution's
// run gets the same values, and each call gives new ones.
template <typename T> inline void warpgrade_input(T *pointer, size_t count, double min, double max)
{
    warpgrade_fill_input(pointer, count, warpgrade_detail::number<T>::number_class, (int)sizeof(T), min, max);
}

// Waits for all streams, then hands the elements to `buffer: {result: NAME}`. Use each name once.
template <typename T> inline void warpgrade_result(const char *name, const T *pointer, size_t count)
{
    warpgrade_take_result(name, pointer, count * sizeof(T));
}

#endif
