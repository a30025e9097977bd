// The handlers of plain loads and stores. The one for regular halves gives up to the one for quarters, that
// to the one for any lanes, and that one to the general path.
#include "device/exec/ops/fast_halves.h"
#include "device/exec/ops/fast_lanes.h"
#include "device/exec/ops/fast_quarters.h"

#define NAME(kind, space, variant, size, elements) kind##_##space##_##variant##_##size##x##elements

#define FORM(kind, space, watched, size, elements) \
    ((struct access_form){ACCESS_##kind, PTX_##space, watched, size, elements})

#define BY_LANES(kind, space, size, elements)                                                     \
    __attribute__((noinline)) static void NAME(kind, space, lanes, size, elements)(OP_PARAMETERS) \
    {                                                                                             \
        struct access_form form = FORM(kind, space, true, size, elements);                        \
        if (try_run(form, op, frame, mask, warp) || try_lanes(form, op, frame, mask, warp))       \
            go_on(op, frame, mask, warp);                                                         \
        else                                                                                      \
            op->flow->careful(op, frame, mask, warp);                                             \
    }

#define BY_QUARTERS(kind, space, size, elements)                                          \
    static void NAME(kind, space, quarters, size, elements)(OP_PARAMETERS)                \
    {                                                                                     \
        if (try_quarters(FORM(kind, space, true, size, elements), op, frame, mask, warp)) \
            op[1].run(op + 1, frame, mask, warp);                                         \
        else                                                                              \
            NAME(kind, space, lanes, size, elements)(op, frame, mask, warp);              \
    }

#define BY_HALVES(kind, space, variant, watched, size, elements)                                             \
    static void NAME(kind, space, variant, size, elements)(OP_PARAMETERS)                                    \
    {                                                                                                        \
        run_regular(FORM(kind, space, watched, size, elements), NAME(kind, space, quarters, size, elements), \
                    op, frame, mask, warp);                                                                  \
    }

#define REGULAR(kind, space, size, elements)             \
    BY_LANES(kind, space, size, elements)                \
    BY_QUARTERS(kind, space, size, elements)             \
    BY_HALVES(kind, space, quiet, false, size, elements) \
    BY_HALVES(kind, space, watched, true, size, elements)

#define X(kind, size, elements)           \
    REGULAR(kind, GLOBAL, size, elements) \
    REGULAR(kind, SHARED, size, elements) \
    BY_LANES(kind, LOCAL, size, elements)
FAST_SIZES(X, LOAD)
FAST_SIZES(X, STORE)
#undef X

op_handler *SIMD_NAME(fast_access_handler)(enum access_kind kind, union access_mode mode, bool watched)
{
    static const struct {
        enum access_kind kind;
        unsigned element_size, elements;
        op_handler *global[2], *shared[2], *local;
    } TABLE[] = {
#define X(kind, size, elements)                                                                \
    {ACCESS_##kind,                                                                            \
     size,                                                                                     \
     elements,                                                                                 \
     {NAME(kind, GLOBAL, quiet, size, elements), NAME(kind, GLOBAL, watched, size, elements)}, \
     {NAME(kind, SHARED, quiet, size, elements), NAME(kind, SHARED, watched, size, elements)}, \
     NAME(kind, LOCAL, lanes, size, elements)},
        FAST_SIZES(X, LOAD) FAST_SIZES(X, STORE)
#undef X
    };
    for (size_t i = 0; mode.order == ORDER_PLAIN && !mode.polls && i < COUNT_OF(TABLE); i++)
        if (TABLE[i].kind == kind && TABLE[i].element_size == mode.element_size &&
            TABLE[i].elements == mode.elements)
            return mode.space == PTX_LOCAL    ? TABLE[i].local
                   : mode.space == PTX_SHARED ? TABLE[i].shared[watched]
                                              : TABLE[i].global[watched];
    return NULL;
}

#define INDEXED(kind, variant, watched, size)                                     \
    static void NAME(kind, indexed, variant, size, 1)(OP_PARAMETERS)              \
    {                                                                             \
        run_indexed(FORM(kind, GLOBAL, watched, size, 1), op, frame, mask, warp); \
    }

#define INDEXED_FORMS(X) X(LOAD, 4) X(LOAD, 8) X(STORE, 4) X(STORE, 8)

#define X(kind, size) INDEXED(kind, quiet, false, size) INDEXED(kind, watched, true, size)
INDEXED_FORMS(X)
#undef X

op_handler *SIMD_NAME(indexed_access_handler)(enum access_kind kind, union access_mode mode, bool watched)
{
    if (mode.order != ORDER_PLAIN || mode.polls || mode.elements != 1)
        return NULL;
#define X(name, size)                                         \
    if (kind == ACCESS_##name && mode.element_size == (size)) \
        return watched ? NAME(name, indexed, watched, size, 1) : NAME(name, indexed, quiet, size, 1);
    INDEXED_FORMS(X)
#undef X
    return NULL;
}
