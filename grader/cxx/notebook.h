#ifndef WARPGRADE_CXX_NOTEBOOK_H
#define WARPGRADE_CXX_NOTEBOOK_H

// The files that a Jupyter notebook's %%writefile, %%file and %%cuda cells would write. No cell is executed.

#include "base/arena.h"

#define NOTEBOOK_FILE_LIMIT (32 * MIB) // since it holds its cells' output too

struct notebook_file {
    const char *name;     // relative, with no ".."; "" for a %%cuda cell that gives none
    struct bytes content; // with the magic's line left blank, so that lines count as in the cell
    const char *cells;    // "3", counting cells of every kind from 1, or "3-5" after `%%writefile -a`
};

struct notebook_files {
    bool is_notebook;
    struct notebook_file *items; // each name once, in the order in which they were last written
    size_t count;
};

struct notebook_files notebook_files(struct arena *arena, struct bytes saved);
bool notebook_is_named(const char *name);
// How much of the start of a cell, or of a file that was copied from one, is such a magic. It may be 0.
size_t notebook_magic_size(struct bytes text);

#endif
