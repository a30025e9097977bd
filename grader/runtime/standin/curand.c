// cuRAND's host API, for XORWOW and Philox.
#include "runtime/standin/library.h"

#include <math.h>
#include <stdlib.h>

// As in curand.h.
enum {
    STATUS_NOT_INITIALIZED = 101,
    STATUS_ALLOCATION_FAILED = 102,
    STATUS_TYPE_ERROR = 103,
    STATUS_OUT_OF_RANGE = 104,
    STATUS_LENGTH_NOT_MULTIPLE = 105,
    STATUS_PREEXISTING_FAILURE = 202,
    TYPE_DEFAULT = 100,
    TYPE_XORWOW = 101,
    TYPE_PHILOX = 161,
    ORDERING_BEST = 100,
    ORDERING_DEFAULT = 101,
    ORDERING_DYNAMIC = 104,
    VERSION = 10400,
};

enum {
    HOST_PIECE = 1024 // values
};

struct generator {
    struct random_draw next;
    uint64_t offset; // the position at the last restart
    int ordering;
    uint64_t stream;
    struct random_state *on_host; // or NULL
};

static int create(struct generator **made, int type, bool on_host)
{
    library_stop_if_lacking(type);
    if (type != TYPE_DEFAULT && type != TYPE_XORWOW && type != TYPE_PHILOX)
        return STATUS_TYPE_ERROR;
    if (!made || !(*made = malloc(sizeof **made)))
        return STATUS_ALLOCATION_FAILED;
    **made = (struct generator){{type == TYPE_PHILOX ? RANDOM_PHILOX : RANDOM_XORWOW, .restarts = true},
                                .ordering = ORDERING_DEFAULT,
                                .on_host = on_host ? random_new() : NULL};
    return 0;
}

static int destroy(struct generator *generator)
{
    if (!generator->on_host)
        library_ask("curandDestroyGenerator", generator->stream,
                    &(struct library_request){.routine = LIBRARY_FORGET_GENERATOR,
                                              .generator = address_of(generator)});
    random_free(generator->on_host);
    free(generator);
    return 0;
}

static int start_at(struct generator *generator, uint64_t offset)
{
    generator->next.position = generator->offset = offset;
    generator->next.restarts = true;
    return 0;
}

// A generator goes on from where it was, except that Philox counts each four values as one step of its
// offset.
static int restart(struct generator *generator)
{
    uint64_t position = generator->next.position;
    if (generator->next.engine == RANDOM_XORWOW)
        return start_at(generator, position);
    start_at(generator, generator->offset + position / 4 - generator->offset / 4);
    generator->next.position = generator->offset ? generator->offset : position;
    return 0;
}

static int set_seed(struct generator *generator, uint64_t seed)
{
    bool is_new = seed != generator->next.seed;
    generator->next.seed = seed;
    return is_new ? restart(generator) : 0;
}

static int set_ordering(struct generator *generator, int ordering)
{
    if (ordering < ORDERING_BEST || ordering > ORDERING_DYNAMIC)
        return STATUS_OUT_OF_RANGE;
    library_stop_if_lacking(ordering);
    bool is_new = ordering != generator->ordering;
    generator->ordering = ordering;
    return is_new ? restart(generator) : 0;
}

static void exact_wave(float angle, float *sine, float *cosine)
{
    *sine = sinf(angle);
    *cosine = cosf(angle);
}

static void generate_on_host(const struct generator *generator, enum data_type type, void *output,
                             size_t count, double mean, double deviation)
{
    struct random_draw draw = generator->next;
    for (size_t done = 0; done < count; done += HOST_PIECE, draw.restarts = false) {
        double values[HOST_PIECE];
        size_t piece = count - done < HOST_PIECE ? count - done : HOST_PIECE;
        random_fill(generator->on_host, &draw, mean, deviation, exact_wave, values, piece);
        draw.position += random_advance(&draw, piece);
        for (size_t i = 0; i < piece; i++) {
            if (type == DATA_F64)
                ((double *)output)[done + i] = values[i];
            else if (type == DATA_F32)
                ((float *)output)[done + i] = (float)values[i];
            else
                ((uint32_t *)output)[done + i] = (uint32_t)values[i];
        }
    }
}

static int generate(const char *name, struct generator *generator, enum random_distribution distribution,
                    enum data_type type, void *output, size_t count, double mean, double deviation)
{
    struct random_draw *next = &generator->next;
    next->distribution = distribution;
    next->is_double = type == DATA_F64;
    if (count % 2 && random_advance(next, 2) == 1)
        return library_refuse(name, STATUS_LENGTH_NOT_MULTIPLE, "it makes values in pairs, and %zu is odd",
                              count);
    if (count == 0)
        return 0;
    struct library_request request = {.routine = LIBRARY_RANDOM,
                                      .batches = 1,
                                      .c = operand_at("output", type, output),
                                      .alpha = operand_of(mean, 0),
                                      .beta = operand_of(deviation, 0),
                                      .generator = address_of(generator),
                                      .draw = *next};
    request.c.counts[0] = count;
    request.c.steps[0] = 1;
    if (generator->on_host)
        generate_on_host(generator, type, output, count, mean, deviation);
    else if (library_ask(name, generator->stream, &request))
        return STATUS_PREEXISTING_FAILURE;
    next->position += random_advance(next, count);
    next->restarts = false;
    return 0;
}

// clang-format off
#define UNWRAP(...) __VA_ARGS__
#define ON_GENERATOR(name, parameters, ...) \
    LIBRARY_CALL(name, (struct generator *generator UNWRAP parameters), generator ? (__VA_ARGS__) : STATUS_NOT_INITIALIZED)
#define PLAIN(name, distribution, type) \
    ON_GENERATOR(name, (, void *output, size_t count), generate(#name, generator, distribution, type, output, count, 0, 0))
#define SPREAD(name, distribution, type, Real) \
    ON_GENERATOR(name, (, void *output, size_t count, Real mean, Real deviation), \
                 generate(#name, generator, distribution, type, output, count, mean, deviation))

LIBRARY_CALL(curandCreateGenerator, (struct generator **made, int type), create(made, type, false))
LIBRARY_CALL(curandCreateGeneratorHost, (struct generator **made, int type), create(made, type, true))
LIBRARY_CALL(curandGetVersion, (int *version), (*version = VERSION, 0))
ON_GENERATOR(curandDestroyGenerator, (), destroy(generator))
ON_GENERATOR(curandSetStream, (, uint64_t stream), generator->stream = stream, 0)
ON_GENERATOR(curandSetPseudoRandomGeneratorSeed, (, uint64_t seed), set_seed(generator, seed))
ON_GENERATOR(curandSetGeneratorOffset, (, uint64_t offset), start_at(generator, offset))
ON_GENERATOR(curandSetGeneratorOrdering, (, int ordering), set_ordering(generator, ordering))
ON_GENERATOR(curandGenerateSeeds, (), restart(generator))
PLAIN(curandGenerate, RANDOM_BITS, DATA_U32)
PLAIN(curandGenerateUniform, RANDOM_UNIFORM, DATA_F32)
PLAIN(curandGenerateUniformDouble, RANDOM_UNIFORM, DATA_F64)
SPREAD(curandGenerateNormal, RANDOM_NORMAL, DATA_F32, float)
SPREAD(curandGenerateNormalDouble, RANDOM_NORMAL, DATA_F64, double)
SPREAD(curandGenerateLogNormal, RANDOM_LOG_NORMAL, DATA_F32, float)
SPREAD(curandGenerateLogNormalDouble, RANDOM_LOG_NORMAL, DATA_F64, double)
// clang-format on
