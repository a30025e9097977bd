#ifndef WARPGRADE_COMPILE_TOOLKIT_H
#define WARPGRADE_COMPILE_TOOLKIT_H

#include "base/arena.h"

struct cache;

struct toolkit {
    const char *nvcc;
    const char *version; // "13.0.88"
    int cudart_version;  // 13000
    const char *include_folder;
    const char *library_folder;
    const char *cudart;                   // the shared library; NULL if there is only the static one
    struct strings folders;               // all that compiling and running must be able to read
    const char *path;                     // PATH for nvcc and its children
    const char *host_compiler, *host_cxx; // gcc and g++
    bool host_is_chosen;                  // by NVCC_CCBIN, so that nvcc has to be told
    const char *tool_libraries;           // LD_LIBRARY_PATH for a compiler that is not the system's; or NULL
    const char *host_libraries;   // the folder of that compiler's libstdc++, for its programs; or NULL
    const char *quick_linker;     // "gold" or "lld"; NULL if there is only the default
    struct strings architectures; // "75", "80", ...
    const char *identity;         // changes whenever the toolkit or the host compiler does
};

// `nvcc` is the user's choice, or NULL to search. `cache` may be NULL.
bool toolkit_find(struct arena *arena, const struct cache *cache, const char *nvcc, struct toolkit *toolkit,
                  struct error *error);
// Sentences for a machine with no toolkit.
const char *toolkit_how_to_get(struct arena *arena);
// The newest architecture that the toolkit compiles for up to `wanted`, or else its oldest.
int toolkit_architecture(const struct toolkit *toolkit, int wanted);
// The file to link for one of the toolkit's libraries, such as "cublas", or NULL.
const char *toolkit_library(struct arena *arena, const struct toolkit *toolkit, const char *name);
// Whether a whole toolkit has a library of this name.
bool toolkit_owns_library(const char *name);

#endif
