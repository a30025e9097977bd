#include "cxx/file_kind.h"

#include "base/file.h"
#include "base/text.h"

#include <fnmatch.h>

#define MAGIC(text)            \
    {                          \
        text, sizeof(text) - 1 \
    }

static const char save_as_text[] = "Save the code as plain text from your editor, and hand in that file.";
static const char unpack[] = "Unpack it, and hand in the .cu file itself.";
static const char not_the_output[] = "Hand in the .cu file that you wrote, not what nvcc made of it.";

static const struct {
    struct bytes magic;
    const char *kind, *remedy;
} kinds[] = {
    {MAGIC("%PDF-"), "a PDF", save_as_text},
    {MAGIC("{\\rtf"), "a rich text (RTF) document", save_as_text},
    {MAGIC("\xd0\xcf\x11\xe0"), "a Word or other Office document", save_as_text},
    {MAGIC("\x89PNG"), "a PNG picture", save_as_text},
    {MAGIC("\xff\xd8\xff"), "a JPEG picture", save_as_text},
    {MAGIC("GIF8"), "a GIF picture", save_as_text},
    {MAGIC("<!DOCTYPE html"), "a web page", "Download the raw file rather than the page that shows it."},
    {MAGIC("<!doctype html"), "a web page", "Download the raw file rather than the page that shows it."},
    {MAGIC("<html"), "a web page", "Download the raw file rather than the page that shows it."},
    {MAGIC("\177ELF"), "a compiled program", not_the_output},
    {MAGIC("MZ\x90"), "a compiled Windows program", not_the_output},
    {MAGIC("MZx\0"), "a compiled Windows program", not_the_output},
    {MAGIC("\xcf\xfa\xed\xfe"), "a compiled macOS program", not_the_output},
    {MAGIC("PK\x03\x04"), "a zip archive or a Word document", unpack},
    {MAGIC("\x1f\x8b"), "a gzip archive", unpack},
    {MAGIC("Rar!"), "a RAR archive", unpack},
    {MAGIC("7z\xbc\xaf"), "a 7-Zip archive", unpack},
    {MAGIC("\0\x05\x16\x07"), "the metadata that macOS keeps beside a file", "Hand in the file itself."},
    {MAGIC("version https://git-lfs"), "a Git LFS pointer", "Commit the file without Git LFS."},
};

// A few stray NULs are only a warning to the compiler.
static bool is_binary(struct bytes text)
{
    size_t controls = 0;
    for (size_t i = 0; i < text.size; i++)
        controls += (unsigned char)text.data[i] < '\t' || (text.data[i] > '\r' && text.data[i] < 0x1a);
    return controls > 8 && controls * 20 > text.size;
}

static const char *refuse(struct arena *arena, const char *name, const char *kind, const char *remedy)
{
    return arena_printf(arena, "%s is %s, not CUDA source. %s", name, kind, remedy);
}

const char *file_kind_refusal(struct arena *arena, const char *name, struct bytes saved)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (saved.size >= kinds[i].magic.size &&
            memcmp(saved.data, kinds[i].magic.data, kinds[i].magic.size) == 0)
            return refuse(arena, name, kinds[i].kind, kinds[i].remedy);
    struct bytes text = text_decode(arena, saved);
    if (text.size == 0 || strspn(text.data, " \t\n") == text.size)
        return arena_printf(arena, "%s is empty. Check that you saved it.", name);
    return is_binary(text) ? refuse(arena, name, "a binary file", save_as_text) : NULL;
}

static bool matches_any(const char *name, const char *const *patterns, int flags)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, path_name(name), flags) == 0)
            return true;
    return false;
}

bool file_is_unit(const char *name)
{
    static const char *const patterns[] = {"*.cu", "*.cpp", "*.cc", "*.cxx", "*.c", NULL};
    return matches_any(name, patterns, 0);
}

bool file_is_source(const char *name)
{
    static const char *const patterns[] = {"*.h",   "*.hh",  "*.hpp", "*.hxx", "*.cuh", "*.hu",
                                           "*.inl", "*.inc", "*.ipp", "*.tpp", NULL};
    return file_is_unit(name) || matches_any(name, patterns, FNM_CASEFOLD);
}

bool file_is_build_script(const char *name)
{
    static const char *const patterns[] = {"makefile*", "GNUmakefile",    "make.*",  "*.mk", "*.mak",
                                           "*.make",    "CMakeLists.txt", "*.cmake", "*.sh", NULL};
    return !file_is_source(name) && matches_any(name, patterns, FNM_CASEFOLD);
}

bool file_is_shared_library(const char *name)
{
    static const char *const patterns[] = {"*.so", "*.so.[0-9]*", NULL};
    return matches_any(name, patterns, 0);
}
