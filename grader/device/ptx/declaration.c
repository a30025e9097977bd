#include "device/ptx/declaration.h"

#include "base/buffer.h"

#define MAX_VARIABLE_SIZE (UINT64_C(1) << 40)
#define MAX_ALIGNMENT (UINT32_C(1) << 24)

bool declaration_space(struct ptx_scanner *scanner, enum ptx_space *space)
{
    static const char *const SPELLINGS[] = {[PTX_GLOBAL] = ".global",
                                            [PTX_SHARED] = ".shared",
                                            [PTX_LOCAL] = ".local",
                                            [PTX_CONST] = ".const",
                                            [PTX_PARAM] = ".param"};
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        if (SPELLINGS[i] && scan_accept(scanner, SPELLINGS[i])) {
            *space = (enum ptx_space)i;
            return true;
        }
    }
    return false;
}

static uint32_t parse_alignment(struct ptx_scanner *scanner)
{
    uint32_t alignment = (uint32_t)scan_count(scanner, MAX_ALIGNMENT);
    if (alignment == 0 || (alignment & (alignment - 1)))
        scan_fail(scanner, "a power of two before this");
    return alignment;
}

// attribute = "(" { any token } ")"
static bool parse_is_managed(struct ptx_scanner *scanner)
{
    bool is_managed = false;
    size_t open = 0;
    do {
        open += (size_t)scan_at(scanner, "(") - scan_at(scanner, ")");
        is_managed |= scan_at(scanner, ".managed");
        scan_next(scanner);
    } while (open && scanner->kind != TOKEN_END);
    return is_managed;
}

static uint32_t type_bytes(enum ptx_type type)
{
    return (ptx_type_bits(type) + 7) / 8;
}

// element = { ".align" count | ".v2" | ".v4" | type | ".attribute" attribute | ".ptr" [space] }
struct ptx_element declaration_element(struct ptx_scanner *scanner)
{
    struct ptx_element element = {.width = 1};
    bool describes_target = false; // after .ptr, an alignment is that of what it points to
    enum ptx_space ignored;
    while (scanner->kind == TOKEN_DIRECTIVE) {
        if (scan_accept(scanner, ".align")) {
            uint32_t alignment = parse_alignment(scanner);
            element.alignment = describes_target ? element.alignment : alignment;
        } else if (scan_accept(scanner, ".attribute")) {
            element.is_managed |= parse_is_managed(scanner);
        } else if (scan_accept(scanner, ".ptr")) {
            describes_target = true;
            declaration_space(scanner, &ignored);
        } else if (scan_accept(scanner, ".v2")) {
            element.width = 2;
        } else if (scan_accept(scanner, ".v4")) {
            element.width = 4;
        } else {
            bool opaque = scan_at(scanner, ".texref") || scan_at(scanner, ".surfref") ||
                          scan_at(scanner, ".samplerref");
            element.type =
                opaque ? PTX_B64 : ptx_type_named(scanner->token.data + 1, scanner->token.size - 1);
            if (element.type == PTX_NONE)
                break;
            scan_next(scanner);
        }
    }
    if (element.type == PTX_NONE)
        scan_fail(scanner, "a type");
    if (scanner->failed)
        return (struct ptx_element){.type = PTX_B8, .width = 1, .alignment = 1};
    if (element.alignment == 0)
        element.alignment = type_bytes(element.type) * element.width;
    return element;
}

// variable = name { "[" [count] "]" }
struct ptx_variable declaration_variable(struct ptx_scanner *scanner, const struct ptx_module *module,
                                         enum ptx_space space, struct ptx_element element)
{
    struct bytes name = scan_word(scanner);
    struct ptx_variable variable = {
        .name = arena_strndup(scanner->arena, name.data, name.size),
        .space = space,
        .type = element.type,
        .size = (uint64_t)type_bytes(element.type) * element.width,
        .alignment = element.alignment,
        .is_managed = element.is_managed,
        .module = module,
    };
    while (scan_accept(scanner, "[")) {
        uint64_t most = MAX_VARIABLE_SIZE / (variable.size ? variable.size : 1);
        variable.size *= scan_at(scanner, "]") ? 0 : scan_count(scanner, most);
        scan_expect(scanner, "]");
    }
    return variable;
}

struct initialiser {
    struct ptx_scanner *scanner;
    struct ptx_variable *variable;
    struct buffer bytes;
    struct ptx_fixup *fixups;
};

// address = ( name | "generic" "(" name ")" ) [ "+" literal ]
static void parse_address(struct initialiser *initialiser, unsigned shift)
{
    struct ptx_scanner *scanner = initialiser->scanner;
    struct ptx_variable *variable = initialiser->variable;
    struct bytes name = scan_word(scanner);
    if (bytes_equal(name, bytes_of("generic")) && scan_accept(scanner, "(")) {
        name = scan_word(scanner);
        scan_expect(scanner, ")");
    }
    const struct ptx_operand *symbol = module_symbol(variable->module, name);
    if (!symbol || type_bytes(variable->type) > sizeof(uint64_t)) {
        scan_fail(scanner, "the address of something declared before this");
        return;
    }
    struct ptx_fixup *fixup = ARENA_PUSH(scanner->arena, initialiser->fixups, variable->fixup_count);
    *fixup = (struct ptx_fixup){initialiser->bytes.size, (uint8_t)type_bytes(variable->type), (uint8_t)shift,
                                *symbol};
    if (scan_at(scanner, "+") || scan_at(scanner, "-"))
        fixup->target.value = scan_literal(scanner).value;
}

// scalar = literal | address | mask "(" ( literal | address ) ")"
static uint64_t parse_scalar(struct initialiser *initialiser)
{
    struct ptx_scanner *scanner = initialiser->scanner;
    if (scanner->kind == TOKEN_WORD) {
        parse_address(initialiser, 0);
        return 0;
    }
    struct ptx_operand literal = scan_literal(scanner);
    if (!literal.value || !scan_accept(scanner, "("))
        return ptx_literal_bits(&literal, initialiser->variable->type);
    unsigned shift = (unsigned)__builtin_ctzll(literal.value);
    uint64_t value = 0;
    if (scanner->kind == TOKEN_WORD)
        parse_address(initialiser, shift);
    else
        value = (scan_literal(scanner).value & literal.value) >> shift;
    scan_expect(scanner, ")");
    return value;
}

// values = scalar | "{" [ values { "," values } ] "}"
static void parse_values(struct initialiser *initialiser)
{
    struct ptx_scanner *scanner = initialiser->scanner;
    if (!scan_accept(scanner, "{")) {
        uint64_t bits[2] = {parse_scalar(initialiser), 0};
        buffer_add(&initialiser->bytes, bits, type_bytes(initialiser->variable->type));
        return;
    }
    if (!scan_enter(scanner))
        return;
    for (bool more = !scan_at(scanner, "}"); more; more = scan_accept(scanner, ","))
        parse_values(initialiser);
    scan_expect(scanner, "}");
    scan_leave(scanner);
}

void declaration_initialiser(struct ptx_scanner *scanner, struct ptx_variable *variable)
{
    if (!scan_accept(scanner, "="))
        return;
    struct initialiser initialiser = {.scanner = scanner, .variable = variable};
    parse_values(&initialiser);
    struct bytes bytes = buffer_take(&initialiser.bytes, scanner->arena);
    if (variable->size == 0)
        variable->size = bytes.size;
    if (bytes.size > variable->size)
        scan_fail(scanner, "fewer values before this");
    variable->initial = (const unsigned char *)bytes.data;
    variable->initial_size = bytes.size;
    variable->fixups = initialiser.fixups;
}
