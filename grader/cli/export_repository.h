#ifndef WARPGRADE_CLI_EXPORT_REPOSITORY_H
#define WARPGRADE_CLI_EXPORT_REPOSITORY_H

// What `export github` and `export gitlab` share. Their operands are DIR [NAME...].

#include "cli/command.h"
#include "course/repository.h"

enum exit_status export_repository(struct invocation *invocation, struct workflow workflow,
                                   struct error *error);

#endif
