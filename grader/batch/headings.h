#ifndef WARPGRADE_BATCH_HEADINGS_H
#define WARPGRADE_BATCH_HEADINGS_H

#include "batch/table.h"

enum column_role heading_role(const char *heading);

static inline bool heading_names_people(enum column_role role)
{
    return role == COLUMN_NAME || role == COLUMN_GIVEN_NAME || role == COLUMN_FAMILY_NAME ||
           role == COLUMN_ID || role == COLUMN_ACCOUNT;
}

#endif
