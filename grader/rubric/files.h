#ifndef WARPGRADE_RUBRIC_FILES_H
#define WARPGRADE_RUBRIC_FILES_H

// Finds and reads the files that a rubric names, and its solution.

#include "rubric/reader.h"

#define FILES_SIZE_LIMIT (256 * MIB) // all of a rubric's together
enum {
    FILES_MOST_IN_FOLDER = 1000,
};

// Both need the rubric's path and name. `course` and `answer` may be NULL.
void files_choose_folders(struct reader *reader, const char *course);
void files_find_solution(struct reader *reader, const char *course, const char *answer);
// These need the rubric's `project` and its `submit_rules`, in that order.
void files_read_provided(struct reader *reader, const struct node *node);
void files_read_solution(struct reader *reader);

// The file that a node names. NULL after a mistake.
const struct known_file *read_file(struct reader *reader, const struct node *node);
// Text, a list of lines, {text: ...} or {file: ...}.
struct bytes read_content(struct reader *reader, const struct node *node);
// The same, but text that is the name of a file stands for that file.
struct bytes read_input(struct reader *reader, const struct node *node);
// Adds to `files`, replacing any of the same name: a list of files and folders, or a map from names.
void read_files(struct reader *reader, const struct node *node, struct source_file **files, size_t *count);

#endif
