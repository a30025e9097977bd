#include "device/exec/isa/fragment.h"

#include <stdlib.h>

static bool read_side(const char **at, char letter, unsigned *side)
{
    if (**at != letter)
        return false;
    char *end;
    unsigned long number = strtoul(*at + 1, &end, 10);
    *at = end;
    *side = (unsigned)number;
    return number >= 4 && number <= 64 && (number & (number - 1)) == 0;
}

bool fragment_read_shape(const struct ptx_instruction *instruction, const char *others, struct shape *shape)
{
    unsigned found = 0;
    for (uint32_t i = 0; i < instruction->modifier_count; i++) {
        const char *at = instruction->modifiers[i];
        if (word_among(at, others))
            continue;
        if (!read_side(&at, 'm', &shape->m) || !read_side(&at, 'n', &shape->n) ||
            !read_side(&at, 'k', &shape->k) || *at)
            return false;
        found++;
    }
    return found == 1;
}

static unsigned line_count(const struct fragment *fragment)
{
    return fragment->lines_are_columns ? fragment->columns : fragment->rows;
}

static unsigned line_length(const struct fragment *fragment)
{
    return fragment->lines_are_columns ? fragment->rows : fragment->columns;
}

static unsigned place_of(const struct fragment *fragment, unsigned index, unsigned lane)
{
    unsigned tile = index / fragment->run, tile_length = 4 * fragment->run;
    unsigned tiles_along = line_length(fragment) / tile_length, stack = fragment->stack;
    unsigned line = (tile / (stack * tiles_along) * stack + tile % stack) * 8 + lane / 4;
    unsigned along =
        tile / stack % tiles_along * tile_length + lane % 4 * fragment->run + index % fragment->run;
    return fragment->lines_are_columns ? along * fragment->columns + line : line * fragment->columns + along;
}

// The hardware multiplies a wide shape as its transpose.
static void lay_out(struct fragment *fragment, struct shape shape, enum fragment_use use)
{
    bool is_wide = shape.n > shape.m;
    fragment->rows = use == FRAGMENT_B ? shape.k : shape.m;
    fragment->columns = use == FRAGMENT_A ? shape.k : shape.n;
    fragment->lines_are_columns = use == FRAGMENT_B || (use == FRAGMENT_SUM && is_wide);
    fragment->run = use == FRAGMENT_SUM ? 2 : fragment_parts(fragment);
    fragment->stack = line_count(fragment) > 8 && (use != FRAGMENT_B || is_wide) ? 2 : 1;
}

bool fragment_bind(struct binder *binder, bind_function *bind, const struct ptx_operand *operand,
                   struct shape shape, enum fragment_use use, enum ptx_type type, struct fragment *fragment)
{
    fragment->type = type;
    fragment->bits = ptx_type_bits(type);
    if (fragment->bits < 4 || fragment->bits > 64)
        return false;
    lay_out(fragment, shape, use);
    unsigned elements = fragment_elements(fragment);
    if (line_count(fragment) < 8 || line_length(fragment) < 4 * fragment->run ||
        elements % fragment_parts(fragment) != 0 || elements * WARP_LANES > MOST_FRAGMENT_ELEMENTS ||
        !vector_bind(binder, bind, operand, fragment->bits == 64 ? PTX_B64 : PTX_B32, &fragment->registers) ||
        fragment->registers.count * fragment_parts(fragment) % elements != 0)
        return false;

    fragment->places = bind_allocate(binder, sizeof *fragment->places * elements * WARP_LANES);
    for (unsigned index = 0; index < elements; index++)
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            fragment->places[index * WARP_LANES + lane] = (uint16_t)place_of(fragment, index, lane);
    return true;
}
