#ifndef WARPGRADE_CLI_EXPORT_REPOSITORY_H
#define WARPGRADE_CLI_EXPORT_REPOSITORY_H

// What `export github` and `export gitlab` share: a repository of the handout, the grader's source, and a
// workflow that runs it. Their operands are DIR [NAME...]. It overwrites nothing.

#include "cli/command.h"

struct workflow {
    const char *name; // in the repository
    const char *template;
};

enum exit_status export_repository(struct invocation *invocation, struct workflow workflow,
                                   struct error *error);

#endif
