#include "device/exec/isa/form.h"

#include "base/bytes.h"

#include <fenv.h>

enum {
    SECOND_ROW = OP_ROWS - 1,
    // See warp_charge.
    LANE_WORK = 2,
    ROUNDING_WORK = 32,
};

// Running

static uint64_t read_lane(const void *row, struct form_operand operand, unsigned lane)
{
    if (operand.bits == 1)
        return lanes_have(*(const lane_mask *)row, lane);
    if (operand.bits == 64)
        return ((const uint64_t *)row)[lane];
    return extend(((const uint32_t *)row)[lane], operand.bits, operand.is_signed);
}

static void write_bit(lane_mask *bits, unsigned lane, bool value)
{
    *bits = lanes_blend(*bits, value ? ALL_LANES : 0, UINT32_C(1) << lane);
}

static void write_lane(void *row, struct form_operand operand, unsigned lane, uint64_t value)
{
    if (operand.bits == 1)
        write_bit(row, lane, value & 1);
    else if (operand.bits == 64)
        ((uint64_t *)row)[lane] = value;
    else
        ((uint32_t *)row)[lane] = (uint32_t)extend(value, operand.bits, operand.is_signed);
}

void form_compute(const struct op *op, unsigned char *frame, lane_mask mask, struct warp *warp)
{
    const struct form *form = op->extra;
    lane_mask *carry = form->uses_carry ? warp_carry(warp) : NULL;
    warp_charge(warp, LANE_WORK * lanes_count(mask) + (op->mode != FE_TONEAREST ? ROUNDING_WORK : 0));
    if (op->mode != FE_TONEAREST)
        fesetround((int)op->mode);

    EACH_LANE_IN(index, mask)
    {
        uint64_t sources[FORM_SOURCES] = {0};
        for (unsigned i = 0; i < form->source_count; i++)
            sources[i] = read_lane(OP_ROW(i + 1), form->sources[i], index);
        struct lane lane = {sources[0], sources[1], sources[2], sources[3],
                            .carry = carry && lanes_have(*carry, index)};
        write_lane(OP_ROW(0), form->result, index, form->compute(form, &lane));
        if (form->has_second)
            write_bit(OP_ROW(SECOND_ROW), index, lane.second);
        if (carry && form_has(form, FLAG_CC))
            write_bit(carry, index, lane.carry);
    }

    if (op->mode != FE_TONEAREST)
        fesetround(FE_TONEAREST);
}

void form_run(const struct op *op, unsigned char *frame, lane_mask mask, struct warp *warp)
{
    form_compute(op, frame, mask, warp);
    op[1].run(op + 1, frame, mask, warp);
}

// A predicate among the sources serves both halves, and one that is the result has the upper half second.
LANE_FUNCTION(compute_halves)
{
    unsigned bits = form->sources[0].bits / 2;
    uint64_t halves[2];
    for (unsigned half = 0; half < 2; half++) {
        uint64_t sources[] = {lane->a, lane->b, lane->c};
        for (unsigned i = 0; i < COUNT_OF(sources); i++)
            if (form->sources[i].bits > 1)
                sources[i] = extend(sources[i] >> half * bits, bits, form->sources[i].is_signed);
        struct lane element = {.a = sources[0], .b = sources[1], .c = sources[2]};
        halves[half] = form->compute_element(form, &element) & low_mask(bits);
    }
    lane->second = halves[1] & 1;
    return halves[0] | halves[1] << bits;
}

// Selecting

static bool type_among(enum ptx_type type, const char *words)
{
    return words ? word_among(ptx_type_spelling(type), words) : type == PTX_NONE;
}

static bool modifiers_fit(const struct opcode_definition *definition,
                          const struct ptx_instruction *instruction)
{
    unsigned chosen = 0;
    for (uint32_t i = 0; i < instruction->modifier_count; i++) {
        if (word_among(instruction->modifiers[i], definition->choices))
            chosen++;
        else if (!word_among(instruction->modifiers[i], definition->options))
            return false;
    }
    return chosen == (definition->choices != NULL);
}

static bool fits(const struct opcode_definition *definition, const struct ptx_instruction *instruction)
{
    // Only cvt.pack has a third type, which is always .b32.
    bool third_type_fits =
        instruction->type_count < 3 ||
        (instruction->type_count == 3 && instruction->types[2] == PTX_B32 && ptx_has(instruction, "pack"));
    return strlen(definition->operands) == instruction->operand_count && third_type_fits &&
           type_among(instruction->types[0], definition->types) &&
           type_among(instruction->types[1], definition->source_types) &&
           modifiers_fit(definition, instruction);
}

static const struct opcode_definition *find_definition(const struct ptx_instruction *instruction)
{
    static const struct opcode_definition *const tables[] = {integer_definitions, bit_definitions,
                                                             compare_definitions, float_definitions,
                                                             convert_definitions, approximate_definitions};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct opcode_definition *row = tables[i]; row->opcode; row++)
            if (row->opcode[0] == instruction->opcode[0] && strcmp(row->opcode, instruction->opcode) == 0 &&
                fits(row, instruction))
                return row;
    return NULL;
}

static enum ptx_type operand_type(char letter, const struct ptx_instruction *instruction)
{
    enum ptx_type first = instruction->types[0];
    switch (letter) {
    case 't':
        return first;
    case 's':
        return instruction->types[1];
    case 'w':
        return first == PTX_U16 ? PTX_U32 : first == PTX_S16 ? PTX_S32 : first == PTX_U32 ? PTX_U64 : PTX_S64;
    case 'i':
        return PTX_S32;
    case 'p':
        return PTX_PRED;
    default:
        return PTX_U32;
    }
}

static struct form_operand describe_operand(enum ptx_type type)
{
    return (struct form_operand){(uint8_t)ptx_type_bits(type), ptx_type_class(type) == PTX_CLASS_SIGNED};
}

static uint32_t read_flags(const struct ptx_instruction *instruction)
{
    uint32_t flags = 0;
#define X(name, spelling) flags |= (uint32_t)ptx_has(instruction, spelling) << FLAG_##name;
    FORM_FLAGS(X)
#undef X
    return flags;
}

static enum rounding read_rounding(const struct ptx_instruction *instruction)
{
    int rounding = ptx_choice(instruction, "rn rz rm rp rna");
    if (rounding < 0)
        rounding = ptx_choice(instruction, "rni rzi rmi rpi");
    return rounding < 0 ? ROUND_NEAREST_EVEN : (enum rounding)rounding;
}

static void describe(struct form *form, const struct opcode_definition *definition,
                     const struct ptx_instruction *instruction)
{
    enum ptx_type source_type = instruction->types[definition->source_types != NULL];
    form->compute = definition->compute;
    if (definition->traits & ELEMENTWISE && number_element_type(source_type) != source_type) {
        form->compute_element = definition->compute;
        form->compute = compute_halves;
    }
    form->type = number_element_type(instruction->types[0]);
    form->source_type = number_element_type(source_type);
    form->bits = ptx_type_bits(form->type);
    form->is_signed = ptx_type_class(form->type) == PTX_CLASS_SIGNED;
    form->format = number_format_of(form->type);
    form->source_format = number_format_of(source_type);
    form->rounding = read_rounding(instruction);
    form->choice = definition->choices ? ptx_choice(instruction, definition->choices) : -1;
    form->flags = read_flags(instruction);
    form->uses_carry = definition->traits & READS_CARRY || form_has(form, FLAG_CC);
}

bool form_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op)
{
    static const int host_modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD, FE_TONEAREST};
    const struct opcode_definition *definition = find_definition(instruction);
    if (!definition)
        return false;
    struct form *form = bind_allocate(binder, sizeof *form);
    describe(form, definition, instruction);

    form->source_count = instruction->operand_count - 1;
    for (unsigned i = 0; i < form->source_count; i++) {
        enum ptx_type type = operand_type(definition->operands[i + 1], instruction);
        form->sources[i] = describe_operand(type);
        op->rows[i + 1] = bind_source(binder, &instruction->operands[i + 1], type);
    }

    const struct ptx_operand *result = &instruction->operands[0];
    if (result->kind == PTX_OPERAND_PAIR) {
        if (!(definition->traits & SECOND_RESULT) || result->count != 2)
            return false;
        form->has_second = true;
        op->rows[SECOND_ROW] = bind_result(binder, &result->items[1], PTX_PRED);
        result = &result->items[0];
    }
    enum ptx_type result_type = operand_type(definition->operands[0], instruction);
    form->result = describe_operand(result_type);
    op->rows[0] = bind_result(binder, result, result_type);

    op->run = form_run;
    op->mode = (uint32_t)(definition->traits & HOST_ROUNDS ? host_modes[form->rounding] : FE_TONEAREST);
    op->extra = form;
    return true;
}
