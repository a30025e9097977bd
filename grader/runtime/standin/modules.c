// What nvcc's generated code registers at start-up: the host's stand-ins for kernels and variables, with
// their names. The device has the PTX already, and is asked about a name when it is first used.
#include "runtime/standin/standin.h"

#include <pthread.h>

struct symbol {
    const void *host;
    const char *name;
    uint64_t module;
    bool is_kernel, is_managed, resolved;
    uint64_t address, size;
    struct kernel_shape kernel;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct arena *arena;
static struct symbol **symbols;
static size_t symbol_count;
static uint64_t module_count;

static struct arena *own_arena(void)
{
    return arena ? arena : (arena = arena_new());
}

static struct symbol *add(void **module, const void *host, const char *name)
{
    struct symbol *symbol = ARENA_NEW(own_arena(), struct symbol);
    *symbol = (struct symbol){.host = host, .name = name, .module = address_of(*module)};
    pthread_mutex_lock(&mutex);
    *ARENA_PUSH(arena, symbols, symbol_count) = symbol;
    pthread_mutex_unlock(&mutex);
    return symbol;
}

static int resolve(struct symbol *symbol)
{
    if (symbol->resolved)
        return cudaSuccess;
    struct device_reply answer = ASK(internal(symbol->is_kernel ? CALL_find_kernel : CALL_find_variable),
                                     .arguments = {symbol->module, address_of(symbol->host)},
                                     .tail = bytes_of(symbol->name), .reply_tail = &symbol->kernel.slots);
    if (answer.error)
        return answer.error;
    symbol->address = symbol->kernel.handle = answer.values[0];
    symbol->size = symbol->kernel.parameter_bytes = answer.values[1];
    symbol->resolved = true;
    return cudaSuccess;
}

static const struct symbol *find(const void *host, bool is_kernel)
{
    struct symbol *found = NULL;
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < symbol_count && !found; i++)
        if (symbols[i]->host == host && symbols[i]->is_kernel == is_kernel && !resolve(symbols[i]))
            found = symbols[i];
    pthread_mutex_unlock(&mutex);
    return found;
}

const struct kernel_shape *modules_find_kernel(const void *function)
{
    const struct symbol *symbol = find(function, true);
    return symbol ? &symbol->kernel : NULL;
}

const void *modules_find_function(uint64_t handle)
{
    const void *function = NULL;
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < symbol_count && !function; i++)
        if (symbols[i]->is_kernel && symbols[i]->kernel.handle == handle)
            function = symbols[i]->host;
    pthread_mutex_unlock(&mutex);
    return function;
}

bool modules_find_variable(const void *host, uint64_t *address, uint64_t *size)
{
    const struct symbol *symbol = find(host, false);
    *address = symbol ? symbol->address : 0;
    *size = symbol ? symbol->size : 0;
    return symbol != NULL;
}

bool modules_is_placeholder(const void *address)
{
    bool found = false;
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < symbol_count && !found; i++) {
        found = !symbols[i]->is_kernel && !symbols[i]->is_managed &&
                address_of(address) - address_of(symbols[i]->host) < symbols[i]->size;
        if (found)
            resolve(symbols[i]);
    }
    pthread_mutex_unlock(&mutex);
    return found;
}

// Files register in the order in which they were linked, which is that of their PTX.
HOOK(void **, __cudaRegisterFatBinary, (void))
{
    void **module = ARENA_NEW(own_arena(), void *);
    *module = pointer_to(module_count++);
    return module;
}

HOOK(void, __cudaRegisterFatBinaryEnd, (void))
{
}

HOOK(void, __cudaUnregisterFatBinary, (void))
{
}

HOOK(void, __cudaRegisterHostVar, (void))
{
}

HOOK(char, __cudaInitModule, (void))
{
    return 1;
}

HOOK(void, __cudaRegisterFunction, (void **module, const void *host, const char *unused, const char *name))
{
    (void)unused;
    add(module, host, name)->is_kernel = true;
}

HOOK(void, __cudaRegisterVar,
     (void **module, const void *host, const char *unused, const char *name, int is_extern, size_t size))
{
    (void)unused;
    (void)is_extern;
    add(module, host, name)->size = size;
}

// Host code reaches a __managed__ variable through a pointer, which is set here.
HOOK(void, __cudaRegisterManagedVar, (void **module, void **pointer, const char *unused, const char *name))
{
    (void)unused;
    struct symbol *symbol = add(module, NULL, name);
    symbol->is_managed = true;
    if (!resolve(symbol))
        symbol->host = *pointer = pointer_to(symbol->address);
}

static int describe(struct caller caller, const void *host, uint64_t *result)
{
    uint64_t address, size;
    if (!result || !modules_find_variable(host, &address, &size))
        return standin_note(caller, result ? cudaErrorInvalidSymbol : cudaErrorInvalidValue);
    *result = caller.id == CALL_cudaGetSymbolAddress ? address : size;
    return standin_note(caller, cudaSuccess);
}

// clang-format off
CALL(cudaGetSymbolAddress, (uint64_t *address, const void *symbol), describe(caller, symbol, address))
CALL(cudaGetSymbolSize, (uint64_t *size, const void *symbol), describe(caller, symbol, size))
// clang-format on
