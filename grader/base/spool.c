#include "base/spool.h"

#include "base/file.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct mapping {
    char *start;
    size_t size, users;
    struct mapping *next;
};

// Releasing would wipe ordinary memory, so the mappings are known here.
static struct mapping *mappings;

static void write_out(struct byte_spool *spool, struct bytes bytes)
{
    if (!spool->has_file && !spool->failure) {
        spool->file = file_nameless(spool->folder);
        spool->has_file = spool->file >= 0;
    }
    if (!spool->failure && !(spool->has_file && descriptor_write(spool->file, bytes.data, bytes.size)))
        spool->failure = errno;
}

void spool_add(struct byte_spool *spool, struct bytes more)
{
    spool->size += more.size;
    if (!spool->folder || spool->size <= SPOOL_MEMORY_BYTES) {
        buffer_add(&spool->unwritten, more.data, more.size);
        return;
    }
    write_out(spool, buffer_bytes(&spool->unwritten));
    buffer_free(&spool->unwritten);
    write_out(spool, more);
}

void spool_clear(struct byte_spool *spool)
{
    buffer_free(&spool->unwritten);
    if (spool->has_file)
        descriptor_close(&spool->file);
    *spool = (struct byte_spool){.folder = spool->folder};
}

static struct mapping *mapping_of(struct bytes part)
{
    struct mapping *mapping = mappings;
    while (mapping && (uintptr_t)part.data - (uintptr_t)mapping->start >= mapping->size)
        mapping = mapping->next;
    return mapping;
}

static void leave_mapping(void *object)
{
    struct mapping *mapping = object, **link = &mappings;
    if (--mapping->users > 0)
        return;
    while (*link != mapping)
        link = &(*link)->next;
    *link = mapping->next;
    munmap(mapping->start, mapping->size);
    free(mapping);
}

static bool map(struct byte_spool *spool, struct arena *arena, struct bytes *content)
{
    write_out(spool, (struct bytes){"", 1});
    errno = spool->failure;
    char *start = errno ? MAP_FAILED : mmap(NULL, spool->size + 1, PROT_READ, MAP_SHARED, spool->file, 0);
    if (start == MAP_FAILED)
        return false;
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        error_out_of_memory();
    *mapping = (struct mapping){start, spool->size + 1, 0, mappings};
    mappings = mapping;
    *content = (struct bytes){start, spool->size};
    spool_share(*content, arena);
    return true;
}

bool spool_take(struct byte_spool *spool, struct arena *arena, struct bytes *content, struct error *error)
{
    bool taken = true;
    if (spool->unwritten.size == spool->size)
        *content = buffer_take(&spool->unwritten, arena);
    else if (!map(spool, arena, content))
        taken = error_errno(error, "cannot keep %zu MiB in %s", spool->size / MIB, spool->folder);
    spool_clear(spool);
    return taken;
}

bool spool_is_mapped(struct bytes content)
{
    return mapping_of(content) != NULL;
}

void spool_release(struct bytes part)
{
    struct mapping *mapping = mapping_of(part);
    if (!mapping)
        return;
    size_t offset = (size_t)(part.data - mapping->start), slack = offset % (size_t)sysconf(_SC_PAGESIZE);
    size_t size = part.size < mapping->size - offset ? part.size : mapping->size - offset;
    madvise(mapping->start + offset - slack, size + slack, MADV_DONTNEED);
}

void spool_share(struct bytes content, struct arena *arena)
{
    struct mapping *mapping = mapping_of(content);
    if (!mapping)
        return;
    mapping->users++;
    arena_defer(arena, leave_mapping, mapping);
}
