// The instructions whose lanes are independent, each defined by a table row and a function of one lane.
//
// A row says which types, modifiers and operands an opcode takes. Matching an instruction against it gives a
// `struct form`, which is all that the function needs to know. These functions are the full meaning of every
// form; the fast_*_simd.c files have vector twins of the common ones.
#ifndef WARPGRADE_DEVICE_EXEC_ISA_FORM_H
#define WARPGRADE_DEVICE_EXEC_ISA_FORM_H

#include "device/exec/isa/families.h"
#include "device/exec/isa/number.h"

// The modifiers that are either there or not. The last three are set only by isa_fuse.
#define FORM_FLAGS(X)                   \
    X(FTZ, "ftz")                       \
    X(SAT, "sat")                       \
    X(SATFINITE, "satfinite")           \
    X(RELU, "relu")                     \
    X(CC, "cc")                         \
    X(NAN, "NaN")                       \
    X(XORSIGN, "xorsign")               \
    X(ABS, "abs")                       \
    X(SHIFTAMT, "shiftamt")             \
    X(CLAMP, "clamp")                   \
    X(AND, "and")                       \
    X(OR, "or")                         \
    X(XOR, "xor")                       \
    X(FOLDED, "folded")                 \
    X(NEGATE_PRODUCT, "negate_product") \
    X(NEGATE_ADDEND, "negate_addend")

enum form_flag {
#define X(name, spelling) FLAG_##name,
    FORM_FLAGS(X)
#undef X
};

// A source is extended to 64 bits by its type's signedness.
struct lane {
    uint64_t a, b, c, d;
    bool carry;  // read and written
    bool second; // the result after the bar in `p|q`
};

struct form;
typedef uint64_t lane_function(const struct form *form, struct lane *lane);

enum {
    FORM_SOURCES = 4
};

struct form_operand {
    uint8_t bits; // 1 for a predicate
    bool is_signed;
};

struct form {
    lane_function *compute;
    lane_function *compute_element; // what `compute` applies to each half of a packed type
    enum ptx_type type;             // the first type; of one element when that is packed
    enum ptx_type source_type;      // the second, or the first again
    unsigned bits;                  // of `type`
    bool is_signed;
    const struct number_format *format, *source_format; // NULL for integers
    enum rounding rounding;
    int choice; // the position of its modifier among the definition's `choices`
    uint32_t flags;

    struct form_operand result, sources[FORM_SOURCES];
    unsigned source_count;
    bool has_second, uses_carry;
};

static inline bool form_has(const struct form *form, enum form_flag flag)
{
    return (form->flags >> flag) & 1;
}

enum definition_trait {
    ELEMENTWISE = 1, // a packed type is two independent halves
    HOST_ROUNDS = 2, // the function relies on the processor's rounding mode
    READS_CARRY = 4,
    SECOND_RESULT = 8, // the result may be a pair
};

// The lists are words separated by single spaces.
struct opcode_definition {
    const char *opcode;
    const char *types;        // for the first type
    const char *source_types; // for the second, or NULL when there is none
    const char *choices;      // exactly one of these modifiers is needed, or NULL
    const char *options;      // further modifiers that may be there
    // A letter for each operand, the result first: t and s for the first and second type, w for the first at
    // twice its width, u for .u32, i for .s32 and p for .pred.
    const char *operands;
    lane_function *compute;
    unsigned traits;
};

// Each table ends with a zeroed row.
extern const struct opcode_definition integer_definitions[], bit_definitions[], compare_definitions[],
    float_definitions[], approximate_definitions[], convert_definitions[];

#define LANE_FUNCTION(name) \
    static uint64_t name(__attribute__((unused)) const struct form *form, struct lane *lane)

// Binds the result to row 0 and the sources to the rows after it. False when no definition fits.
bool form_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op);
// The handler of every form, whose `extra` is the form.
void form_run(const struct op *op, unsigned char *frame, lane_mask mask, struct warp *warp);
// The same for only some lanes and without going on, for what a vector handler leaves over.
void form_compute(const struct op *op, unsigned char *frame, lane_mask mask, struct warp *warp);

// The vector handler for an instruction that form_select has accepted, or NULL.
SIMD_DECLARE(op_handler *, fast_integer_handler, (const struct ptx_instruction *instruction));
SIMD_DECLARE(op_handler *, fast_half_handler, (const struct ptx_instruction *instruction));
SIMD_DECLARE(op_handler *, fast_float_handler, (const struct ptx_instruction *instruction));

#endif
