// The statements of one function.
#include "device/ptx/declaration.h"

enum {
    MAX_REGISTER_DIGITS = 9,
    MAX_SPELLING = 256,
};

struct scope {
    uint32_t parent;    // the outermost is its own
    struct map *names;  // to struct ptx_operand; NULL while empty
    struct map *ranges; // to struct register_range, by prefix
};

// `.reg .b32 %r<9>`, or with no count a single register. A register is numbered when it is first used.
struct register_range {
    struct ptx_element element;
    uint32_t count;
};

struct jump_table {
    uint32_t label;
    struct ptx_operand names;
};

struct body_parser {
    struct ptx_scanner scanner;
    struct arena *arena;
    const struct ptx_module *module;
    struct ptx_body *body;
    struct scope *scopes;
    uint32_t scope_count, scope;
    struct jump_table *tables;
    uint32_t table_count;
    struct map *spellings; // to the first struct ptx_instruction that was spelled so
    struct map *places;    // from a .loc's three numbers to the struct ptx_location it last stood for
    struct ptx_location location;
};

// Names

static void **scope_slot(struct body_parser *parser, struct map **names, struct bytes name)
{
    if (!*names)
        *names = map_new(parser->arena);
    return map_slot(*names, name);
}

static const struct ptx_operand *declare(struct body_parser *parser, struct scope *scope, struct bytes name,
                                         struct ptx_operand operand)
{
    struct ptx_operand *kept = ARENA_NEW(parser->arena, struct ptx_operand);
    *kept = operand;
    *scope_slot(parser, &scope->names, name) = kept;
    return kept;
}

static void declare_variable(struct body_parser *parser, struct ptx_variable *variable)
{
    *ARENA_PUSH(parser->arena, parser->body->variables, parser->body->variable_count) = variable;
    declare(parser, &parser->scopes[parser->scope], bytes_of(variable->name),
            (struct ptx_operand){.kind = PTX_OPERAND_VARIABLE, .variable = variable});
}

static struct ptx_operand new_register(struct body_parser *parser, enum ptx_type type)
{
    struct ptx_body *body = parser->body;
    *ARENA_PUSH(parser->arena, body->registers, body->register_count) = type;
    return (struct ptx_operand){.kind = PTX_OPERAND_REGISTER, .index = body->register_count - 1};
}

// A vector register stands for a list of scalar ones.
static struct ptx_operand new_registers(struct body_parser *parser, struct ptx_element element)
{
    if (element.width == 1)
        return new_register(parser, element.type);
    struct ptx_operand vector = {.kind = PTX_OPERAND_VECTOR, .count = element.width};
    vector.items = ARENA_ARRAY(parser->arena, struct ptx_operand, element.width);
    for (uint32_t i = 0; i < element.width; i++)
        vector.items[i] = new_register(parser, element.type);
    return vector;
}

static const struct register_range *find_range(const struct scope *scope, struct bytes name)
{
    const struct register_range *range = map_find(scope->ranges, name);
    if (range && range->count == 0)
        return range;
    uint32_t number = 0, weight = 1;
    for (size_t digits = 1; digits < name.size && digits <= MAX_REGISTER_DIGITS; digits++, weight *= 10) {
        unsigned digit = (unsigned)(name.data[name.size - digits] - '0');
        if (digit > 9)
            break;
        number += digit * weight;
        range = map_find(scope->ranges, (struct bytes){name.data, name.size - digits});
        if (range && number < range->count)
            return range;
    }
    return NULL;
}

static const struct ptx_operand *look_up(struct body_parser *parser, uint32_t innermost, struct bytes name)
{
    for (struct scope *scope = &parser->scopes[innermost];; scope = &parser->scopes[scope->parent]) {
        const struct ptx_operand *known = scope->names ? map_find(scope->names, name) : NULL;
        if (known)
            return known;
        const struct register_range *range = scope->ranges ? find_range(scope, name) : NULL;
        if (range)
            return declare(parser, scope, name, new_registers(parser, range->element));
        if (scope == parser->scopes)
            return module_symbol(parser->module, name);
    }
}

// `%v.x` or `%r1.b0`.
static bool select_part(struct body_parser *parser, struct bytes word, struct ptx_operand *part)
{
    const char *dot = memchr(word.data, '.', word.size);
    if (!dot)
        return false;
    size_t length = (size_t)(dot - word.data);
    const struct ptx_operand *whole = look_up(parser, parser->scope, (struct bytes){word.data, length});
    if (!whole)
        return false;
    const char *selector = arena_strndup(parser->arena, dot + 1, word.size - length - 1);
    if (whole->kind == PTX_OPERAND_REGISTER) {
        *part = *whole;
        part->name = selector;
        return true;
    }
    int position = ptx_word_position(selector, "x y z w r g b a");
    if (position < 0 || (uint32_t)position % 4 >= whole->count)
        return false;
    *part = whole->items[position % 4];
    return true;
}

// A label may be declared later, even one that hides an outer label. Until then it is a NAME that holds its
// scope.
static struct ptx_operand resolve(struct body_parser *parser, struct bytes word)
{
    if (bytes_equal(word, bytes_of("_")))
        return (struct ptx_operand){.kind = PTX_OPERAND_SINK};
    struct ptx_operand operand;
    const struct ptx_operand *known = look_up(parser, parser->scope, word);
    if (!known && select_part(parser, word, &operand))
        return operand;
    if (!known || known->kind == PTX_OPERAND_LABEL)
        return (struct ptx_operand){.kind = PTX_OPERAND_NAME,
                                    .index = parser->scope,
                                    .name = arena_strndup(parser->arena, word.data, word.size)};
    operand = *known;
    if (operand.count) {
        operand.items = ARENA_ARRAY(parser->arena, struct ptx_operand, operand.count);
        memcpy(operand.items, known->items, operand.count * sizeof *operand.items);
    }
    return operand;
}

static void resolve_label(struct body_parser *parser, struct ptx_operand *operand)
{
    if (operand->kind != PTX_OPERAND_NAME || operand->name[0] == '%')
        return;
    const struct ptx_operand *known = look_up(parser, operand->index, bytes_of(operand->name));
    if (known && known->kind == PTX_OPERAND_LABEL)
        *operand = *known;
}

static void resolve_labels(struct body_parser *parser)
{
    struct ptx_body *body = parser->body;
    for (uint32_t i = 0; i < body->instruction_count; i++)
        for (uint32_t j = 0; j < body->instructions[i].operand_count; j++)
            resolve_label(parser, &body->instructions[i].operands[j]);
    for (const struct jump_table *table = parser->tables;
         table && table < parser->tables + parser->table_count; table++) {
        uint32_t *targets = ARENA_ARRAY(parser->arena, uint32_t, table->names.count);
        for (uint32_t i = 0; i < table->names.count; i++) {
            resolve_label(parser, &table->names.items[i]);
            if (table->names.items[i].kind != PTX_OPERAND_LABEL)
                scan_fail(&parser->scanner, "only labels in .branchtargets");
            targets[i] = table->names.items[i].index;
        }
        body->labels[table->label].targets = targets;
        body->labels[table->label].target_count = table->names.count;
    }
}

// Operands

static struct ptx_operand parse_operand(struct body_parser *parser, bool in_call);

// items = [ operand { "," operand } ] closer
static struct ptx_operand parse_items(struct body_parser *parser, enum ptx_operand_kind kind,
                                      const char *closer, bool in_call)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct ptx_operand list = {.kind = kind};
    if (!scan_enter(scanner))
        return list;
    for (bool more = !scan_at(scanner, closer); more; more = scan_accept(scanner, ",")) {
        struct ptx_operand item = parse_operand(parser, in_call);
        *ARENA_PUSH(parser->arena, list.items, list.count) = item;
    }
    scan_expect(scanner, closer);
    scan_leave(scanner);
    return list;
}

// address = operand { "," operand } "]"
static struct ptx_operand parse_address(struct body_parser *parser)
{
    struct ptx_operand address = parse_items(parser, PTX_OPERAND_ADDRESS, "]", false);
    if (address.count == 0) {
        scan_fail(&parser->scanner, "an address before this");
    } else if (!ptx_is_literal(&address.items[0])) {
        address.value = address.items[0].value;
        address.items[0].value = 0;
    }
    return address;
}

// named = name [ ("+" | "-") literal | "[" literal "]" ]
static struct ptx_operand parse_named(struct body_parser *parser)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct ptx_operand operand = resolve(parser, scan_word(scanner));
    if (scan_at(scanner, "+") || scan_at(scanner, "-")) {
        operand.value = scan_literal(scanner).value;
    } else if (operand.kind == PTX_OPERAND_VARIABLE && scan_accept(scanner, "[")) {
        operand.value = scan_literal(scanner).value * (ptx_type_bits(operand.variable->type) / 8);
        scan_expect(scanner, "]");
    }
    return operand;
}

// single = ["!"] named | literal | "[" address | "{" items | "(" items
static struct ptx_operand parse_single(struct body_parser *parser, bool in_call)
{
    struct ptx_scanner *scanner = &parser->scanner;
    if (scanner->kind == TOKEN_WORD && !scan_at(scanner, "WARP_SZ"))
        return parse_named(parser);
    if (scan_accept(scanner, "["))
        return parse_address(parser);
    if (scan_accept(scanner, "{"))
        return parse_items(parser, PTX_OPERAND_VECTOR, "}", false);
    if (in_call && scan_accept(scanner, "("))
        return parse_items(parser, PTX_OPERAND_LIST, ")", false);
    if (!scan_accept(scanner, "!"))
        return scan_literal(scanner);
    if (scanner->kind != TOKEN_WORD)
        return (struct ptx_operand){.kind = PTX_OPERAND_INTEGER, .value = !scan_literal(scanner).value};
    struct ptx_operand operand = parse_named(parser);
    operand.negated = true;
    return operand;
}

// operand = single [ "|" single ]
static struct ptx_operand parse_operand(struct body_parser *parser, bool in_call)
{
    struct ptx_operand first = parse_single(parser, in_call);
    if (!scan_accept(&parser->scanner, "|"))
        return first;
    struct ptx_operand pair = {.kind = PTX_OPERAND_PAIR, .count = 2};
    pair.items = ARENA_ARRAY(parser->arena, struct ptx_operand, 2);
    pair.items[0] = first;
    pair.items[1] = parse_single(parser, in_call);
    return pair;
}

// Statements

static struct ptx_instruction *split_spelling(struct arena *arena, struct bytes spelling)
{
    struct ptx_instruction *instruction = ARENA_NEW(arena, struct ptx_instruction);
    char *rest = arena_strndup(arena, spelling.data, spelling.size);
    instruction->spelling = arena_strdup(arena, rest);
    instruction->opcode = strsep(&rest, ".");
    for (const char *word; (word = strsep(&rest, "."));) {
        enum ptx_type type = ptx_type_named(word, strlen(word));
        if (type != PTX_NONE && instruction->type_count < PTX_MAX_TYPES)
            instruction->types[instruction->type_count++] = type;
        else
            *ARENA_PUSH(arena, instruction->modifiers, instruction->modifier_count) = word;
    }
    return instruction;
}

// Inline assembly may have blanks before a dot.
static struct ptx_instruction parse_spelling(struct body_parser *parser, struct bytes spelling)
{
    struct ptx_scanner *scanner = &parser->scanner;
    for (; scanner->kind == TOKEN_DIRECTIVE; scan_next(scanner)) {
        if (spelling.size + scanner->token.size > MAX_SPELLING)
            break;
        spelling = bytes_of(arena_printf(parser->arena, "%.*s%.*s", (int)spelling.size, spelling.data,
                                         (int)scanner->token.size, scanner->token.data));
    }
    if (spelling.size > MAX_SPELLING)
        scan_fail(scanner, "a shorter instruction before this");
    void **known = map_slot(parser->spellings, spelling);
    if (!*known)
        *known = split_spelling(parser->arena, spelling);
    struct ptx_instruction instruction = *(struct ptx_instruction *)*known;
    size_t size = instruction.modifier_count * sizeof *instruction.modifiers;
    if (size)
        instruction.modifiers = memcpy(arena_alloc(parser->arena, size), instruction.modifiers, size);
    return instruction;
}

// instruction = spelling items, which end with ";"
static struct ptx_instruction *parse_instruction(struct body_parser *parser, struct bytes spelling)
{
    struct ptx_instruction instruction = parse_spelling(parser, spelling);
    struct ptx_operand operands = parse_items(parser, PTX_OPERAND_LIST, ";", ptx_is(&instruction, "call"));
    instruction.operands = operands.items;
    instruction.operand_count = operands.count;
    instruction.location = parser->location;
    struct ptx_body *body = parser->body;
    struct ptx_instruction *kept = ARENA_PUSH(parser->arena, body->instructions, body->instruction_count);
    *kept = instruction;
    return kept;
}

// guarded = ["!"] name instruction
static void parse_guarded(struct body_parser *parser)
{
    bool negated = scan_accept(&parser->scanner, "!");
    struct ptx_operand guard = resolve(parser, scan_word(&parser->scanner));
    struct ptx_instruction *instruction = parse_instruction(parser, scan_word(&parser->scanner));
    instruction->guarded = true;
    instruction->guard = guard;
    instruction->guard.negated = negated;
}

// label = name ":" [ ".branchtargets" items | ( ".callprototype" | ".calltargets" ) ... ";" ]
static void parse_label(struct body_parser *parser, struct bytes name)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct ptx_body *body = parser->body;
    uint32_t label = body->label_count;
    ARENA_PUSH(parser->arena, body->labels, body->label_count)->instruction = body->instruction_count;
    declare(parser, &parser->scopes[parser->scope], name,
            (struct ptx_operand){.kind = PTX_OPERAND_LABEL, .index = label});
    if (scan_accept(scanner, ".branchtargets")) {
        struct jump_table table = {label, parse_items(parser, PTX_OPERAND_LIST, ";", false)};
        *ARENA_PUSH(parser->arena, parser->tables, parser->table_count) = table;
    } else if (scan_at(scanner, ".callprototype") || scan_at(scanner, ".calltargets")) {
        scan_skip_past(scanner, ";");
    }
}

// registers = element name [ "<" count ">" ] { "," ... } ";"
static void parse_registers(struct body_parser *parser)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct ptx_element element = declaration_element(scanner);
    do {
        struct register_range *range = ARENA_NEW(parser->arena, struct register_range);
        range->element = element;
        struct bytes name = scan_word(scanner);
        if (scan_accept(scanner, "<")) {
            range->count = (uint32_t)scan_count(scanner, UINT32_MAX);
            scan_expect(scanner, ">");
        }
        struct scope *scope = &parser->scopes[parser->scope];
        // `%r` and `%r<9>` may both be declared, but only one of them can be found by that prefix.
        const struct register_range *other = scope->ranges ? map_find(scope->ranges, name) : NULL;
        if (other && (other->count == 0 || range->count == 0))
            declare(parser, scope, name, new_registers(parser, other->count ? element : other->element));
        if (!other || range->count)
            *scope_slot(parser, &scope->ranges, name) = range;
    } while (scan_accept(scanner, ","));
    scan_expect(scanner, ";");
}

// variables = element variable [initialiser] { "," ... } ";"
static void parse_variables(struct body_parser *parser, enum ptx_space space)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct ptx_element element = declaration_element(scanner);
    do {
        struct ptx_variable *variable = ARENA_NEW(parser->arena, struct ptx_variable);
        *variable = declaration_variable(scanner, parser->module, space, element);
        variable->in_body = true;
        variable->index = parser->body->variable_count;
        declare_variable(parser, variable);
        declaration_initialiser(scanner, variable);
    } while (scan_accept(scanner, ","));
    scan_expect(scanner, ";");
}

struct place {
    uint32_t file, line, column;
};

static struct place parse_place(struct ptx_scanner *scanner)
{
    struct place place;
    place.file = (uint32_t)scan_count(scanner, UINT32_MAX);
    place.line = (uint32_t)scan_count(scanner, UINT32_MAX);
    place.column = (uint32_t)scan_count(scanner, UINT32_MAX);
    return place;
}

static struct ptx_location *recall_place(const struct body_parser *parser, const struct place *place)
{
    return map_find(parser->places, (struct bytes){(const char *)place, sizeof *place});
}

static struct ptx_location own_location(const struct body_parser *parser, struct place place)
{
    const struct ptx_file *file = module_file(parser->module, place.file);
    if (!file || !file->is_own)
        return (struct ptx_location){0};
    uint32_t statement = (place.file * 65599 + place.line) * 1021 + place.column;
    return (struct ptx_location){(uint32_t)(file - parser->module->files), place.line, statement};
}

// loc = place [ "," "function_name" name ["+" number] "," "inlined_at" place ]
//
// `inlined_at` names an earlier .loc, which has already been followed out to the student's own line.
static void parse_loc(struct body_parser *parser)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct place place = parse_place(scanner);
    struct ptx_location location = own_location(parser, place);
    if (scan_accept(scanner, ",")) {
        scan_skip_past(scanner, "inlined_at");
        struct place caller = parse_place(scanner);
        const struct ptx_location *outer = recall_place(parser, &caller);
        if (location.line == 0)
            location = outer ? *outer : own_location(parser, caller);
        else if (outer)
            location.statement += outer->statement * UINT32_C(0x9e3779b1);
    }
    struct ptx_location *kept = recall_place(parser, &place);
    if (!kept) {
        kept = ARENA_NEW(parser->arena, struct ptx_location);
        *map_slot(parser->places, arena_bytes(parser->arena, &place, sizeof place)) = kept;
    }
    *kept = location;
    // Code that the compiler merged or moved has no line: the one before it is the best guess.
    if (location.line)
        parser->location = location;
}

static void parse_scope(struct body_parser *parser);

static void parse_statement(struct body_parser *parser)
{
    struct ptx_scanner *scanner = &parser->scanner;
    enum ptx_space space;
    if (scanner->kind == TOKEN_WORD) {
        struct bytes word = scan_word(scanner);
        if (scan_accept(scanner, ":"))
            parse_label(parser, word);
        else
            parse_instruction(parser, word);
    } else if (scan_accept(scanner, ".loc")) {
        parse_loc(parser);
    } else if (scan_accept(scanner, "@")) {
        parse_guarded(parser);
    } else if (scan_at(scanner, "{")) {
        parse_scope(parser);
    } else if (scan_accept(scanner, ".reg")) {
        parse_registers(parser);
    } else if (declaration_space(scanner, &space)) {
        parse_variables(parser, space);
    } else if (scan_at(scanner, ".pragma")) {
        scan_skip_past(scanner, ";");
    } else if (!scan_accept(scanner, ";")) {
        scan_fail(scanner, "an instruction or a declaration");
    }
}

// scope = "{" { statement } "}"
static void parse_scope(struct body_parser *parser)
{
    struct ptx_scanner *scanner = &parser->scanner;
    if (!scan_enter(scanner))
        return;
    uint32_t outer = parser->scope;
    parser->scope = parser->scope_count;
    ARENA_PUSH(parser->arena, parser->scopes, parser->scope_count)->parent = outer;
    scan_expect(scanner, "{");
    while (scanner->kind != TOKEN_END && !scan_at(scanner, "}"))
        parse_statement(parser);
    scan_expect(scanner, "}");
    parser->scope = outer;
    scan_leave(scanner);
}

struct ptx_body *ptx_parse_body(struct arena *arena, const struct ptx_function *function,
                                struct ptx_error *error)
{
    struct body_parser parser = {
        .arena = arena,
        .module = function->module,
        .body = ARENA_NEW(arena, struct ptx_body),
        .spellings = map_new(arena),
        .places = map_new(arena),
    };
    parser.body->function = function;
    (void)ARENA_PUSH(arena, parser.scopes, parser.scope_count);
    for (uint32_t i = 0; i < function->parameter_count + function->result_count; i++)
        declare_variable(&parser, &function->parameters[i]);
    struct bytes text = {function->body_text ? function->body_text : "", function->body_size};
    scan_start(&parser.scanner, arena, text, error);
    parse_scope(&parser);
    resolve_labels(&parser);
    return parser.scanner.failed ? NULL : parser.body;
}
