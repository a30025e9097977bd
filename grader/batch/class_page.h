#ifndef WARPGRADE_BATCH_CLASS_PAGE_H
#define WARPGRADE_BATCH_CLASS_PAGE_H

// A batch's index.html, for instructors only. It is written in pieces, so that no more than one result is in
// memory: count every result, begin, add every result's detail, end.

#include "batch/mark.h"

struct class_page;

struct class_page *class_page_new(struct arena *arena, const struct class_plan *plan);
// Keeps `job`, but nothing of the result or the submission.
void class_page_count(struct class_page *page, const struct plan_job *job, const struct result *result,
                      const struct submission *submission);
void class_page_begin(struct class_page *page, const struct mark *marks, struct store_stream *stream);
void class_page_add_detail(struct arena *arena, const char *record, const struct result *result,
                           const struct submission *submission, struct buffer *out);
void class_page_end(struct buffer *out);

#endif
