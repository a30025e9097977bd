#ifndef WARPGRADE_COMPILE_PROJECT_H
#define WARPGRADE_COMPILE_PROJECT_H

// For `run FOLDER` and `new --from FOLDER`: an assignment as it lies in the user's own folder.

#include "model/project.h"
#include "model/submission.h"

#define PROJECT_FOLDER_LIMIT (256 * MIB)
#define PROJECT_MOST_FILES 1000

// Gives every file, less hidden ones, `secrets` and what an earlier build left, with a CUDA source first. The
// command is NULL if there is no Makefile or CMakeLists.txt. The program is NULL: a compile finds it, and
// gives its path.
bool project_from_folder(struct arena *arena, const char *folder, struct strings secrets,
                         struct submission *files, struct project *project, struct error *error);

#endif
