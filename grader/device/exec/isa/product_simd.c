// The arithmetic of an H100's tensor cores.
//
// Products are exact. They and the addend are aligned to the largest exponent among them and cut off a fixed
// number of bits below it, and their sum is then truncated to single precision or rounded to half.
#include "device/exec/isa/half.h"
#include "device/exec/isa/product.h"

enum {
    ALIGNED_BITS = 25,
    // The exponent of a zero, which takes no part in the alignment.
    NO_EXPONENT = -1000,
    LEAST_ALIGNMENT = -133,
    MULTIPLY_ADDS_FOR_AN_INSTRUCTION = 6, // see warp_charge
    STRIP = 8,                            // columns; every shape has a multiple
};

// The bits of each element, row after row.
typedef uint32_t matrix[MOST_FRAGMENT_ELEMENTS];

// Each element is its significand, which is less than 2 in size, times 2 to its exponent.
struct factors {
    float significands[MOST_FRAGMENT_ELEMENTS];
    int32_t exponents[MOST_FRAGMENT_ELEMENTS];
};

// The analyser cannot see that the shapes agree, and clearing these arrays would slow each product.
// NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult)
static void read_matrix(uint32_t *restrict to, const struct fragment *fragment, unsigned char *frame)
{
    unsigned parts = fragment_parts(fragment);
    uint32_t bits = (uint32_t)low_mask(fragment->bits);
    for (unsigned index = 0; index < fragment_elements(fragment); index++) {
        const uint32_t *row = vector_row(frame, &fragment->registers, index / parts);
        const uint16_t *places = fragment->places + index * WARP_LANES;
        uint32_t values[WARP_LANES], shift = index % parts * fragment->bits;
        EACH_LANE(lane)
        values[lane] = row[lane] >> shift & bits;
        EACH_LANE(lane)
        to[places[lane]] = values[lane];
    }
}

static void write_matrix(const struct fragment *fragment, unsigned char *frame, lane_mask mask,
                         const uint32_t *from)
{
    unsigned parts = fragment_parts(fragment);
    for (unsigned i = 0; i < fragment->registers.count; i++) {
        const uint16_t *places = fragment->places + i * parts % fragment_elements(fragment) * WARP_LANES;
        uint32_t words[WARP_LANES] = {0};
        for (unsigned part = 0; part < parts; part++)
            EACH_LANE(lane)
        words[lane] |= from[places[part * WARP_LANES + lane]] << part * fragment->bits;
        lanes_store32(vector_row(frame, &fragment->registers, i), words, mask);
    }
}

// False if any is infinite or a NaN.
static bool decode(struct factors *restrict factors, enum ptx_type type, const uint32_t *elements,
                   unsigned count)
{
    const struct number_format *format = number_format_of(type);
    unsigned fraction_bits = format->fraction_bits, unused = type == PTX_TF32 ? 23 - fraction_bits : 0;
    uint32_t sign = (uint32_t)number_sign(format), hidden = UINT32_C(1) << fraction_bits, most = 0;
    int32_t bias = (int32_t)low_mask(format->exponent_bits - 1);
    float unit = 1.0F / (float)hidden;
    for (unsigned i = 0; i < count; i++) {
        uint32_t bits = elements[i] >> unused, magnitude = bits & (sign - 1);
        int32_t biased = (int32_t)(magnitude >> fraction_bits);
        float size = (float)(int32_t)((magnitude & (hidden - 1)) | (biased ? hidden : 0)) * unit;
        factors->significands[i] = bits & sign ? -size : size;
        factors->exponents[i] = magnitude ? (biased ? biased : 1) - bias : NO_EXPONENT;
        most = magnitude > most ? magnitude : most;
    }
    return most < number_infinity(format);
}

// The terms of a sum are taken two at a time, so that neither half overflows. `tops` is each one's alignment.
struct sums {
    int32_t halves[2][MOST_FRAGMENT_ELEMENTS], tops[MOST_FRAGMENT_ELEMENTS];
};

LANES_INLINE int32_t aligned(float significand, int32_t biased_shift)
{
    return (int32_t)(significand * as_float((uint32_t)(biased_shift > 64 ? biased_shift : 64) << 23));
}

// `width` columns, from element `at` of the result. `a` and `b` are at the first of the terms.
LANES_INLINE void sum_strip(unsigned width, struct sums *restrict sums, const struct product *product,
                            const struct factors *a, unsigned a_at, const struct factors *b, unsigned b_at,
                            const struct factors *c, unsigned at)
{
    unsigned n = product->shape.n;
    int32_t tops[2 * STRIP], even[2 * STRIP], odd[2 * STRIP];
    for (unsigned i = 0; i < width; i++)
        tops[i] = c->exponents[at + i] > LEAST_ALIGNMENT ? c->exponents[at + i] : LEAST_ALIGNMENT;
    for (unsigned k = 0; k < product->step; k++) {
        const int32_t *exponents = b->exponents + b_at + k * n;
#pragma GCC unroll 1
        for (unsigned i = 0; i < width; i++) {
            int32_t exponent = a->exponents[a_at + k] + exponents[i];
            tops[i] = exponent > tops[i] ? exponent : tops[i];
        }
    }
    for (unsigned i = 0; i < width; i++) {
        sums->tops[at + i] = tops[i];
        tops[i] = 127 + ALIGNED_BITS - tops[i];
        even[i] = aligned(c->significands[at + i], c->exponents[at + i] + tops[i]);
        odd[i] = 0;
    }
    for (unsigned k = 0; k < product->step; k += 2) {
        const float *x = a->significands + a_at + k, *y = b->significands + b_at + k * n, *next_y = y + n;
        const int32_t *e = a->exponents + a_at + k, *f = b->exponents + b_at + k * n, *next_f = f + n;
#pragma GCC unroll 1
        for (unsigned i = 0; i < width; i++) {
            even[i] += aligned(x[0] * y[i], e[0] + f[i] + tops[i]);
            odd[i] += aligned(x[1] * next_y[i], e[1] + next_f[i] + tops[i]);
        }
    }
    memcpy(&sums->halves[0][at], even, width * sizeof *even);
    memcpy(&sums->halves[1][at], odd, width * sizeof *odd);
}

// Although it truncates, an overflow gives infinity. No result is -0.
static void round_sums(uint32_t *restrict results, enum ptx_type type, const struct sums *sums,
                       unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        double unit = as_double((uint64_t)(uint32_t)(1023 - ALIGNED_BITS + sums->tops[i]) << 52);
        double sum = ((double)sums->halves[0][i] + sums->halves[1][i]) * unit;
        float nearest = (float)sum;
        uint32_t truncated =
            float_bits(nearest) - ((fabs((double)nearest) > fabs(sum)) & (fabs(sum) < 0x1p128));
        // An inexact single is made odd, so that rounding it again to a half rounds only once.
        results[i] = type == PTX_F32 ? truncated : truncated | (nearest != sum);
    }
    for (unsigned i = 0; type != PTX_F32 && i < count; i++)
        results[i] = half_narrow(as_float(results[i]));
    uint32_t sign = (uint32_t)number_sign(number_format_of(type));
    for (unsigned i = 0; i < count; i++)
        results[i] = results[i] == sign ? 0 : results[i];
}

// Only whether it is a zero, finite, infinite or a NaN matters, and its sign.
static void classify(float *restrict classes, enum ptx_type type, const struct factors *factors,
                     unsigned count)
{
    int32_t beyond = (int32_t)1 << (number_format_of(type)->exponent_bits - 1);
    for (unsigned i = 0; i < count; i++) {
        float significand = factors->significands[i];
        classes[i] = factors->exponents[i] < beyond ? significand
                     : fabsf(significand) == 1      ? significand * INFINITY
                                                    : NAN;
    }
}

static void spread_infinities(uint32_t *results, const struct product *product, const struct factors *a,
                              const struct factors *b, const struct factors *c, unsigned first)
{
    struct shape shape = product->shape;
    const struct number_format *format = number_format_of(product->d.type);
    float x[MOST_FRAGMENT_ELEMENTS], y[MOST_FRAGMENT_ELEMENTS], sums[MOST_FRAGMENT_ELEMENTS];
    classify(x, product->a.type, a, shape.m * shape.k);
    classify(y, product->b.type, b, shape.k * shape.n);
    classify(sums, first ? product->d.type : product->c.type, c, shape.m * shape.n);
    for (unsigned row = 0; row < shape.m; row++)
        for (unsigned k = first; k < first + product->step; k++)
            for (unsigned column = 0; column < shape.n; column++)
                sums[row * shape.n + column] += x[row * shape.k + k] * y[k * shape.n + column];
    uint32_t nan = (uint32_t)number_nan(format), infinity = (uint32_t)number_infinity(format),
             sign = (uint32_t)number_sign(format);
    for (unsigned i = 0; i < shape.m * shape.n; i++)
        results[i] = isfinite(sums[i]) ? results[i]
                     : isnan(sums[i])  ? nan
                     : sums[i] < 0     ? sign | infinity
                                       : infinity;
}

static void multiply_floats(const struct product *product, const uint32_t *a_bits, const uint32_t *b_bits,
                            uint32_t *results)
{
    struct shape shape = product->shape;
    struct factors a, b, c;
    struct sums sums;
    bool finite = decode(&a, product->a.type, a_bits, shape.m * shape.k);
    finite &= decode(&b, product->b.type, b_bits, shape.k * shape.n);
    for (unsigned k = 0; k < shape.k; k += product->step) {
        finite &= decode(&c, k ? product->d.type : product->c.type, results, shape.m * shape.n);
        for (unsigned row = 0; row < shape.m; row++) {
            if (shape.n == STRIP)
                sum_strip(STRIP, &sums, product, &a, row * shape.k + k, &b, k * STRIP, &c, row * STRIP);
            for (unsigned column = 0; column + 2 * STRIP <= shape.n; column += 2 * STRIP)
                sum_strip(2 * STRIP, &sums, product, &a, row * shape.k + k, &b, k * shape.n + column, &c,
                          row * shape.n + column);
        }
        round_sums(results, product->d.type, &sums, shape.m * shape.n);
        if (!finite)
            spread_infinities(results, product, &a, &b, &c, k);
    }
}

static void extend_signs(uint32_t *elements, const struct fragment *fragment)
{
    unsigned spare = fragment->type == PTX_S8 || fragment->type == PTX_S4 ? 32 - fragment->bits : 0;
    for (unsigned i = 0; i < fragment_elements(fragment) * WARP_LANES; i++)
        elements[i] = (uint32_t)((int32_t)(elements[i] << spare) >> spare);
}

static void multiply_integers(const struct product *product, uint32_t *a, uint32_t *b, uint32_t *results)
{
    struct shape shape = product->shape;
    extend_signs(a, &product->a);
    extend_signs(b, &product->b);
    for (unsigned at = 0; at < shape.m * shape.n; at += STRIP) {
        const uint32_t *row = a + at / shape.n * shape.k, *columns = b + at % shape.n;
        uint32_t sums[STRIP] = {0};
        for (size_t k = 0; k < shape.k; k++)
#pragma GCC unroll 1
            for (unsigned i = 0; i < STRIP; i++)
                sums[i] += row[k] * columns[k * shape.n + i];
        for (unsigned i = 0; i < STRIP; i++) {
            int64_t sum = (int64_t)(int32_t)results[at + i] + (int32_t)sums[i];
            results[at + i] = (uint32_t)(product->saturates ? saturate(sum, 32, true) : (uint64_t)sum);
        }
    }
}

// NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)

__attribute__((noinline)) static void multiply(const struct product *product, unsigned char *frame,
                                               lane_mask mask)
{
    matrix a, b, c;
    read_matrix(a, &product->a, frame);
    read_matrix(b, &product->b, frame);
    read_matrix(c, &product->c, frame);
    if (product->d.type == PTX_S32)
        multiply_integers(product, a, b, c);
    else
        multiply_floats(product, a, b, c);
    write_matrix(&product->d, frame, mask, c);
}

OP_HANDLER(run_product)
{
    const struct product *product = op->extra;
    multiply(product, frame, mask);
    warp_count_tensor_product(warp);
    warp_charge(warp,
                product->shape.m * product->shape.n * product->shape.k / MULTIPLY_ADDS_FOR_AN_INSTRUCTION);
}

op_handler *SIMD_NAME(product_handler)(void)
{
    return run_product;
}
