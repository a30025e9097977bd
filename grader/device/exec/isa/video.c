// The video instructions, behind intrinsics such as __vabsdiffu4 and __vsadu2: arithmetic on chosen bytes and
// halves of a word. A scalar one is treated as a vector of one element.
#include "device/exec/isa/families.h"
#include "device/exec/isa/number.h"

enum video_operation {
    ADD,
    SUBTRACT,
    DIFFERENCE,
    MINIMUM,
    MAXIMUM,
    AVERAGE,
    COMPARE,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    OPERATION_COUNT
};

// Some bits of the two sources together, `a` below `b`.
struct part {
    unsigned shift, bits;
};

struct video {
    enum video_operation operation;
    bool accumulates;  // into `c`, rather than replacing parts of it
    unsigned outcomes; // of a comparison: a bit each for less, equal and greater
    bool saturates, wraps, result_is_signed, is_signed[2];
    unsigned count;
    struct part sources[4][2], results[4]; // a result of no bits is masked off
};

static int64_t operate(const struct video *video, int64_t a, int64_t b)
{
    unsigned count = (unsigned)(video->wraps ? b & 31 : b > 32 ? 32 : b);
    switch (video->operation) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case DIFFERENCE:
        return a > b ? a - b : b - a;
    case MINIMUM:
        return a < b ? a : b;
    case MAXIMUM:
        return a > b ? a : b;
    case AVERAGE:
        return (a + b + (a + b >= 0)) >> 1;
    case COMPARE:
        return video->outcomes >> ((a >= b) + (a > b)) & 1;
    case SHIFT_LEFT:
        return (int64_t)((uint64_t)a << count);
    default:
        return a >> count;
    }
}

static uint32_t compute(const struct video *video, uint64_t both, uint32_t c)
{
    for (unsigned i = 0; i < video->count; i++) {
        struct part place = video->results[i];
        if (place.bits == 0)
            continue;
        int64_t sources[2];
        for (unsigned side = 0; side < 2; side++)
            sources[side] = (int64_t)extend(both >> video->sources[i][side].shift,
                                            video->sources[i][side].bits, video->is_signed[side]);
        int64_t value = operate(video, sources[0], sources[1]);
        if (video->saturates)
            value = (int64_t)saturate(value, place.bits, video->result_is_signed);

        uint32_t field = (uint32_t)low_mask(place.bits) << place.shift;
        c = video->accumulates ? c + (uint32_t)value
                               : (c & ~field) | ((uint32_t)value << place.shift & field);
    }
    return c;
}

enum {
    LANE_WORK = 3 // see warp_charge
};

OP_HANDLER(run_video)
{
    warp_charge(warp, LANE_WORK * lanes_count(mask));
    const uint32_t *a = OP_ROW(1), *b = OP_ROW(2), *c = OP_ROW(3);
    uint32_t *result = OP_ROW(0);
    EACH_LANE_IN(lane, mask)
    result[lane] = compute(op->extra, (uint64_t)b[lane] << 32 | a[lane], c[lane]);
}

static const char *selector_of(const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_REGISTER ? operand->name : NULL;
}

// ".b2" or ".h1", or else the whole word.
static bool read_scalar_selector(const char *selector, unsigned first_bit, struct part *part)
{
    *part = (struct part){first_bit, 32};
    if (!selector)
        return true;
    part->bits = selector[0] == 'b' ? 8 : 16;
    part->shift += (unsigned)(selector[1] - '0') * part->bits;
    return word_among(selector, "b0 b1 b2 b3 h0 h1");
}

// A letter, and a digit for each element from the highest down. For the result, the digits of those written.
static bool read_vector_selectors(struct video *video, const struct ptx_operand *operands)
{
    unsigned count = video->count, bits = 32 / count;
    const char *mask = selector_of(&operands[0]);
    for (unsigned i = 0; i < count; i++) {
        video->results[i] = (struct part){i * bits, !mask || strchr(mask, (int)('0' + i)) ? bits : 0};
        for (unsigned side = 0; side < 2; side++) {
            const char *selector = selector_of(&operands[side + 1]);
            if (selector && strlen(selector) != count + 1)
                return false;
            unsigned element = selector ? (unsigned)(selector[count - i] - '0') : side * count + i;
            if (element >= 2 * count)
                return false;
            video->sources[i][side] = (struct part){element * bits, bits};
        }
    }
    return true;
}

static bool read_selectors(struct video *video, const struct ptx_operand *operands)
{
    if (video->count > 1)
        return read_vector_selectors(video, operands);
    return read_scalar_selector(selector_of(&operands[0]), 0, &video->results[0]) &&
           read_scalar_selector(selector_of(&operands[1]), 0, &video->sources[0][0]) &&
           read_scalar_selector(selector_of(&operands[2]), 32, &video->sources[0][1]);
}

static bool read_opcode(struct video *video, const char *opcode)
{
    static const char *const names[] = {[ADD] = "vadd",     [SUBTRACT] = "vsub",   [DIFFERENCE] = "vabsdiff",
                                        [MINIMUM] = "vmin", [MAXIMUM] = "vmax",    [AVERAGE] = "vavrg",
                                        [COMPARE] = "vset", [SHIFT_LEFT] = "vshl", [SHIFT_RIGHT] = "vshr"};
    for (video->operation = 0; video->operation < OPERATION_COUNT; video->operation++) {
        size_t length = strlen(names[video->operation]);
        if (strncmp(opcode, names[video->operation], length) != 0)
            continue;
        video->count = opcode[length] ? (unsigned)(opcode[length] - '0') : 1;
        bool shifts = video->operation == SHIFT_LEFT || video->operation == SHIFT_RIGHT;
        return video->count == 1 || (word_among(opcode + length, "2 4") && !shifts);
    }
    return false;
}

static struct ptx_operand whole(struct ptx_operand operand)
{
    if (operand.kind == PTX_OPERAND_REGISTER)
        operand.name = NULL;
    return operand;
}

bool video_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op)
{
    struct video *video = bind_allocate(binder, sizeof *video);
    if (!read_opcode(video, instruction->opcode) || instruction->operand_count < 3 ||
        instruction->operand_count > 4 || !read_selectors(video, instruction->operands) ||
        !ptx_has_only(instruction, "sat add clamp wrap lt eq le gt ne ge"))
        return false;
    // On a GPU these scalar forms do not follow the manual.
    if (video->count == 1 && (ptx_has(instruction, "sat") || video->results[0].bits != 32))
        return false;
    unsigned first_source = video->operation != COMPARE;
    if (instruction->type_count != first_source + 2)
        return false;

    video->accumulates = ptx_has(instruction, "add");
    video->outcomes = (unsigned)(ptx_choice(instruction, "lt eq le gt ne ge") + 1);
    video->saturates = ptx_has(instruction, "sat");
    video->wraps = ptx_has(instruction, "wrap");
    video->result_is_signed = first_source && instruction->types[0] == PTX_S32;
    for (unsigned side = 0; side < 2; side++)
        video->is_signed[side] = instruction->types[first_source + side] == PTX_S32;

    op->rows[3] = bind_constant(binder, 0, PTX_U32);
    for (unsigned i = instruction->operand_count; i-- > 0;) {
        struct ptx_operand operand = whole(instruction->operands[i]);
        op->rows[i] = (i ? bind_source : bind_result)(binder, &operand, PTX_U32);
    }
    op->run = run_video;
    op->extra = video;
    return true;
}
