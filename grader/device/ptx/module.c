#include "device/ptx/declaration.h"

#include <limits.h>
#include <stdlib.h>

enum {
    MAX_PARAMETER_BYTES = 1 << 20,
    MAX_BLOCK_EXTENT = 1 << 16,
};

struct module_parser {
    struct ptx_scanner scanner;
    struct ptx_module *module;
    const char *source_root;
};

struct linkage {
    bool is_extern, is_visible;
};

const struct ptx_operand *module_symbol(const struct ptx_module *module, struct bytes name)
{
    return map_find(module->names, name);
}

const struct ptx_file *module_file(const struct ptx_module *module, uint32_t number)
{
    struct bytes key = {(const char *)&number, sizeof number};
    uintptr_t position = (uintptr_t)map_find(module->file_numbers, key);
    return position ? &module->files[position - 1] : NULL;
}

const struct ptx_function *ptx_find_function(const struct ptx_module *module, const char *name)
{
    const struct ptx_operand *symbol = module_symbol(module, bytes_of(name));
    return symbol && symbol->kind == PTX_OPERAND_FUNCTION ? symbol->function : NULL;
}

const struct ptx_variable *ptx_find_variable(const struct ptx_module *module, const char *name)
{
    const struct ptx_operand *symbol = module_symbol(module, bytes_of(name));
    return symbol && symbol->kind == PTX_OPERAND_VARIABLE ? symbol->variable : NULL;
}

static void define_symbol(struct module_parser *parser, const char *name, struct ptx_operand operand)
{
    struct ptx_operand *symbol = ARENA_NEW(parser->scanner.arena, struct ptx_operand);
    *symbol = operand;
    *map_slot(parser->module->names, bytes_of(name)) = symbol;
}

static struct ptx_file classify_file(const char *path, const char *root)
{
    if (path[0] != '/') {
        while (starts_with(path, "./"))
            path += 2;
        return (struct ptx_file){path, true};
    }
    if (!root)
        return (struct ptx_file){path, !strstr(path, "/include/")};
    size_t length = strlen(root);
    while (length && root[length - 1] == '/')
        length--;
    if (length && strncmp(path, root, length) == 0 && path[length] == '/')
        return (struct ptx_file){path + length + 1, true};
    return (struct ptx_file){path, false};
}

// file = count string { "," count }
static void parse_file(struct module_parser *parser)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct ptx_module *module = parser->module;
    uint32_t number = (uint32_t)scan_count(scanner, UINT32_MAX);
    const char *path = scan_string(scanner);
    // A path is hashed for each instruction, and only a #line directive can give one that is too long.
    struct ptx_file file =
        strlen(path) < PATH_MAX ? classify_file(path, parser->source_root) : (struct ptx_file){"", false};
    *ARENA_PUSH(scanner->arena, module->files, module->file_count) = file;
    *map_slot(module->file_numbers, arena_bytes(scanner->arena, &number, sizeof number)) =
        (void *)(uintptr_t)module->file_count;
    while (scan_accept(scanner, ","))
        scan_number(scanner);
}

// target = name { "," name }
static void parse_target(struct module_parser *parser)
{
    do {
        struct bytes word = scan_word(&parser->scanner);
        const char *name = arena_strndup(parser->scanner.arena, word.data, word.size);
        if (starts_with(name, "sm_"))
            parser->module->target = (unsigned)strtoul(name + strlen("sm_"), NULL, 10);
    } while (scan_accept(&parser->scanner, ","));
}

// A definition takes the place of an earlier `.extern`, so that both mean one variable.
static struct ptx_variable *add_variable(struct module_parser *parser, struct ptx_variable declared)
{
    struct ptx_module *module = parser->module;
    const struct ptx_variable *earlier = ptx_find_variable(module, declared.name);
    if (earlier && earlier->is_extern && earlier->space == declared.space) {
        declared.index = earlier->index;
    } else {
        declared.index = module->variable_count;
        struct ptx_variable *fresh = ARENA_NEW(parser->scanner.arena, struct ptx_variable);
        *ARENA_PUSH(parser->scanner.arena, module->variables, module->variable_count) = fresh;
    }
    struct ptx_variable *variable = module->variables[declared.index];
    *variable = declared;
    define_symbol(parser, variable->name,
                  (struct ptx_operand){.kind = PTX_OPERAND_VARIABLE, .variable = variable});
    return variable;
}

// variables = element variable [initialiser] { "," variable [initialiser] } ";"
static void parse_variables(struct module_parser *parser, enum ptx_space space, struct linkage linkage)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct ptx_element element = declaration_element(scanner);
    do {
        struct ptx_variable declared = declaration_variable(scanner, parser->module, space, element);
        declared.is_extern = linkage.is_extern;
        declared.is_visible = linkage.is_visible;
        declaration_initialiser(scanner, add_variable(parser, declared));
    } while (scan_accept(scanner, ","));
    scan_expect(scanner, ";");
}

struct parameter_list {
    struct ptx_variable *items;
    uint32_t count, bytes;
};

// parameters = [ "(" [ ".param" element variable { "," ... } ] ")" ]
static struct parameter_list parse_parameters(struct module_parser *parser)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct parameter_list list = {0};
    if (!scan_accept(scanner, "("))
        return list;
    for (bool more = !scan_at(scanner, ")"); more; more = scan_accept(scanner, ",")) {
        scan_expect(scanner, ".param");
        struct ptx_variable parameter =
            declaration_variable(scanner, parser->module, PTX_PARAM, declaration_element(scanner));
        parameter.in_body = true;
        parameter.offset = (list.bytes + parameter.alignment - 1) & -parameter.alignment;
        if (parameter.offset + parameter.size > MAX_PARAMETER_BYTES)
            scan_fail(scanner, "smaller parameters");
        list.bytes = (uint32_t)(parameter.offset + parameter.size);
        *ARENA_PUSH(scanner->arena, list.items, list.count) = parameter;
    }
    scan_expect(scanner, ")");
    return list;
}

// extents = count [ "," count [ "," count ] ]
static uint32_t parse_extents(struct ptx_scanner *scanner, uint32_t extents[3])
{
    uint64_t product = 1;
    for (unsigned i = 0; i < 3; i++) {
        extents[i] =
            i == 0 || scan_accept(scanner, ",") ? (uint32_t)scan_count(scanner, MAX_BLOCK_EXTENT) : 1;
        product *= extents[i];
    }
    return product < UINT32_MAX ? (uint32_t)product : UINT32_MAX;
}

// tuning = { directive [extents] | ".pragma" ... ";" }
static void parse_tuning(struct ptx_scanner *scanner, struct ptx_function *function)
{
    uint32_t extents[3];
    while (scanner->kind == TOKEN_DIRECTIVE) {
        if (scan_accept(scanner, ".maxntid")) {
            function->max_threads = parse_extents(scanner, extents);
        } else if (scan_accept(scanner, ".reqntid")) {
            parse_extents(scanner, function->required_threads);
        } else if (scan_accept(scanner, ".reqnctapercluster")) {
            function->has_clusters = parse_extents(scanner, extents) > 1;
        } else if (scan_accept(scanner, ".pragma")) {
            scan_skip_past(scanner, ";");
        } else {
            scan_next(scanner);
            if (scanner->kind == TOKEN_NUMBER)
                parse_extents(scanner, extents);
        }
    }
}

// A definition takes the place of a declaration, since the text in between already points to it.
static void add_function(struct module_parser *parser, struct ptx_function declared)
{
    struct ptx_module *module = parser->module;
    const struct ptx_function *earlier = ptx_find_function(module, declared.name);
    if (earlier && earlier->body_text)
        return;
    declared.index = earlier ? earlier->index : module->function_count;
    if (!earlier) {
        struct ptx_function *fresh = ARENA_NEW(parser->scanner.arena, struct ptx_function);
        *ARENA_PUSH(parser->scanner.arena, module->functions, module->function_count) = fresh;
        define_symbol(parser, declared.name,
                      (struct ptx_operand){.kind = PTX_OPERAND_FUNCTION, .function = fresh});
    }
    *module->functions[declared.index] = declared;
}

// function = parameters name parameters tuning ( ";" | "{" ... "}" )
static void parse_function(struct module_parser *parser, bool is_kernel, struct linkage linkage)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct parameter_list results = is_kernel ? (struct parameter_list){0} : parse_parameters(parser);
    struct bytes name = scan_word(scanner);
    struct parameter_list all = parse_parameters(parser);
    struct ptx_function function = {
        .name = arena_strndup(scanner->arena, name.data, name.size),
        .module = parser->module,
        .is_kernel = is_kernel,
        .is_visible = linkage.is_visible,
        .parameter_count = all.count,
        .result_count = results.count,
        .parameter_bytes = all.bytes,
    };
    for (uint32_t i = 0; i < results.count; i++)
        *ARENA_PUSH(scanner->arena, all.items, all.count) = results.items[i];
    for (uint32_t i = 0; i < all.count; i++)
        all.items[i].index = i;
    function.parameters = all.items;
    parse_tuning(scanner, &function);
    if (!scan_accept(scanner, ";")) {
        struct bytes body = scan_skip_braces(scanner);
        function.body_text = body.data;
        function.body_size = body.size;
    }
    add_function(parser, function);
}

// alias = name "," name ";"
static void parse_alias(struct module_parser *parser)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct bytes alias = scan_word(scanner);
    scan_expect(scanner, ",");
    const struct ptx_operand *target = module_symbol(parser->module, scan_word(scanner));
    const struct ptx_operand *declared = module_symbol(parser->module, alias);
    if (target && declared && target->kind == PTX_OPERAND_FUNCTION && declared->kind == PTX_OPERAND_FUNCTION)
        parser->module->functions[declared->function->index]->alias_of = target->function;
    scan_expect(scanner, ";");
}

// definition = [ ".extern" | ".visible" | ".weak" | ".common" ] ( ".entry" | ".func" | space ) ...
static void parse_definition(struct module_parser *parser)
{
    struct ptx_scanner *scanner = &parser->scanner;
    struct linkage linkage = {.is_extern = scan_accept(scanner, ".extern")};
    linkage.is_visible =
        scan_accept(scanner, ".visible") || scan_accept(scanner, ".weak") || scan_accept(scanner, ".common");
    enum ptx_space space;
    if (scan_accept(scanner, ".entry"))
        parse_function(parser, true, linkage);
    else if (scan_accept(scanner, ".func"))
        parse_function(parser, false, linkage);
    else if (declaration_space(scanner, &space))
        parse_variables(parser, space, linkage);
    else
        scan_fail(scanner, "a function or a variable");
}

static void parse_statement(struct module_parser *parser)
{
    struct ptx_scanner *scanner = &parser->scanner;
    if (scan_accept(scanner, ".version")) {
        scan_number(scanner);
    } else if (scan_accept(scanner, ".target")) {
        parse_target(parser);
    } else if (scan_accept(scanner, ".address_size")) {
        scan_expect(scanner, "64");
    } else if (scan_accept(scanner, ".file")) {
        parse_file(parser);
    } else if (scan_accept(scanner, ".section")) {
        scan_next(scanner);
        scan_skip_braces(scanner);
    } else if (scan_accept(scanner, ".pragma")) {
        scan_skip_past(scanner, ";");
    } else if (scan_accept(scanner, ".alias")) {
        parse_alias(parser);
    } else if (scan_at(scanner, "@") || scan_at(scanner, ".loc")) {
        scan_skip_line(scanner);
    } else if (!scan_accept(scanner, ";")) {
        parse_definition(parser);
    }
}

struct ptx_module *ptx_parse_module(struct arena *arena, const char *text, size_t size,
                                    const char *source_root, struct ptx_error *error)
{
    struct ptx_module *module = ARENA_NEW(arena, struct ptx_module);
    module->names = map_new(arena);
    module->file_numbers = map_new(arena);
    struct module_parser parser = {.module = module, .source_root = source_root};
    scan_start(&parser.scanner, arena, (struct bytes){text, size}, error);
    if (size > PTX_MAX_TEXT_SIZE)
        scan_fail(&parser.scanner, "a smaller module");
    while (parser.scanner.kind != TOKEN_END)
        parse_statement(&parser);
    return parser.scanner.failed ? NULL : module;
}
