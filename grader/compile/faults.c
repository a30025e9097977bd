// Failures of a compile that are this machine's, although a tool reports them like any error.

#include "base/file.h"
#include "base/install.h"
#include "compile/patterns.h"
#include "compile/products.h"

const char *faults_find(struct arena *arena, struct bytes said)
{
    // Lines that only repeat the student's text are passed over.
    static const char pattern[] =
        "(?m)^(?![ \\t]|.*(?:#error|#warning|static assertion|#pragma|: No such file|\\(\\d+\\): "
        "(?:warning|error)))"
        "(.{0,300}(?:No space left on device|Disk quota exceeded|File too large|File size limit|Too many "
        "open files"
        "|Cannot allocate memory|[Oo]ut of memory|memory exhausted|std::bad_alloc|Memory allocation failure"
        "|Resource temporarily unavailable|[Cc]annot (?:v?fork|execute)|Input/output error|Stale file handle"
        "|error while loading shared libraries|died due to signal|signal terminated program|terminated with "
        "signal"
        "|internal compiler error|Subprocess killed|(?:^|\\] )(?:Killed|Terminated|Hangup|Interrupt|Bus error"
        "|Segmentation fault|Aborted)\\b).{0,200})";
    return patterns_substitute(arena, pattern, said.data, "$1");
}

// Toolkits from wheels or conda-forge come in parts.
bool faults_check_headers(const struct compilation *plan, const struct program *program)
{
    static const char pattern[] = "^(?:in \\S+: "
                                  ")?((?:thrust|cub|cuda|nv|nvtx3|cooperative_groups|crt)/"
                                  "|(?:cooperative_groups|cuda|mma|nvml|nvrtc|nccl|cudnn|npp"
                                  "|nvjpeg|cupti|nvfunctional|cuComplex|cuda_(?:fp16|bf16|fp8|profiler_api|"
                                  "pipeline|occupancy|gl_interop)|cudaProfiler"
                                  "|cublas(?:_v2|_api|Lt|Xt)?|curand(?:_kernel|_mtgp32_host)?|cufft(?:Xt|w)?|"
                                  "cusparse(?:_v2)?|cusolver(?:Dn|Sp|_common))\\.h)"
                                  "\\S*: No such file";
    struct arena *arena = plan->arena;
    const char *part = program->diagnostic_count
                           ? patterns_substitute(arena, pattern, program->diagnostics[0].message, "$1")
                           : NULL;
    const char *folder = plan->toolkit->include_folder, *path = part ? path_join(arena, folder, part) : NULL;
    if (!part || file_exists(path) || folder_exists(path) ||
        folder_exists(arena_printf(arena, "%s/cccl/%s", folder, part)))
        return true;
    const char *remedy =
        starts_with(part, "cublas") || starts_with(part, "cufft")
            ? arena_printf(arena,
                           "`%s/scripts/setup libraries` adds it to the toolkit that the set-up fetched",
                           install_data_folder(arena))
            : "Install that part of the CUDA Toolkit";
    return error_machine(plan->error, "the toolkit of %s lacks %s. %s", plan->toolkit->nvcc, part, remedy);
}
