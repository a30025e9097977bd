// Rosters, gradebooks and adjustments. Filling in a gradebook relies on the cells' places being in order.

#include "base/file.h"
#include "batch/exports.h"
#include "batch/table_people.h"
#include "intake/moment.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_places(const struct table *table)
{
    size_t before = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        for (size_t column = 0; column < table->rows[i].count; column++) {
            const struct table_cell *cell = &table->rows[i].cells[column];
            if (cell->start < before || cell->end < cell->start || cell->end > table->text.size)
                abort();
            before = cell->end;
            table_number(cell->text, &(double){0});
            moment_parse(cell->text, &(struct moment){0});
            duration_parse(cell->text, &(int64_t){0});
            export_maximum(cell->text);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct person students[] = {{.name = "Student One", .id = "11", .platform = "Moodle"},
                                             {.name = "two"}};
    AUTO_CLOSE int file = memfd_create("table", 0);
    if (!descriptor_write(file, data, size))
        abort();
    struct arena *arena = arena_new();
    struct table table;
    if (table_read(arena, arena_printf(arena, "/proc/self/fd/%d", file), &(struct encodings){.arena = arena},
                   &table, NULL)) {
        check_places(&table);
        table_pair_people(arena, &table, students, COUNT_OF(students));
    }
    arena_free(arena);
    return 0;
}
