#ifndef WARPGRADE_DEVICE_PTX_DECLARATION_H
#define WARPGRADE_DEVICE_PTX_DECLARATION_H

// What the parsers of modules and of bodies share: declarations of variables, and the module's names.

#include "base/map.h"
#include "device/ptx/scanner.h"

// What comes between the state space and the names, as in `.align 8 .v2 .u32`.
struct ptx_element {
    enum ptx_type type;
    uint32_t width; // 2 for .v2, else 1
    uint32_t alignment;
    bool is_managed;
};

// Takes a directive such as `.shared`, if one is next.
bool declaration_space(struct ptx_scanner *scanner, enum ptx_space *space);
struct ptx_element declaration_element(struct ptx_scanner *scanner);
// A name and its dimensions.
struct ptx_variable declaration_variable(struct ptx_scanner *scanner, const struct ptx_module *module,
                                         enum ptx_space space, struct ptx_element element);
// Takes `= ...`, if that is next.
void declaration_initialiser(struct ptx_scanner *scanner, struct ptx_variable *variable);

// The VARIABLE or FUNCTION operand for a name at the module's level, or NULL.
const struct ptx_operand *module_symbol(const struct ptx_module *module, struct bytes name);
// The file that `.loc NUMBER` means, or NULL.
const struct ptx_file *module_file(const struct ptx_module *module, uint32_t number);

#endif
