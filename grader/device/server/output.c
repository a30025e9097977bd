// What kernels print. warpgrade hears of it at once; the program gets it only when a flushing call has waited
// for the launch, and otherwise it is lost, as it is on a GPU unless the program is lucky.
#include "device/server/output.h"

#include "base/text.h"
#include "device/server/channel.h"
#include "device/server/reporter.h"
#include "device/server/textures.h"

#include <inttypes.h>

// Even an empty printf counts, since it makes a record.
static bool admit_output(struct server *server, const struct thread_place *place, size_t size)
{
    server->output_bytes += size ? size : 1;
    if (server->output_bytes > server->setup.output_limit)
        reporter_stop(server, "output-limit", (struct code_location){.site = place->site},
                      "Kernels printed more than the limit of %" PRIu64 " bytes.",
                      server->setup.output_limit);
    return !server->stopped;
}

static void on_print(void *context, void *tag, const struct thread_place *place, const char *text,
                     size_t size)
{
    struct server *server = context;
    struct queued_op *op = tag;
    if (!admit_output(server, place, size))
        return;
    const uint32_t *grid = op->work.launch.grid, *block = op->work.launch.block;
    struct frame_print print = {
        .block = place->block[0] + grid[0] * (place->block[1] + (uint64_t)grid[1] * place->block[2]),
        .launch = op->printed.launch,
        .thread = place->thread[0] + block[0] * (place->thread[1] + block[1] * place->thread[2]),
        .line = site_lookup(server->sites, place->site).line,
    };
    reporter_record(server, FRAME_PRINT, (struct bytes){(const char *)&print, sizeof print},
                    (struct bytes){text, size});
    if (op->printed.text.size == 0)
        op->printed.first_site = place->site;
    buffer_add(&op->printed.text, text, size);
}

static void on_assert(void *context, void *tag, const struct thread_place *place, const char *text)
{
    struct queued_op *op = tag;
    if (!admit_output(context, place, strlen(text)))
        return;
    buffer_add_string(&op->printed.error_text, text);
    if (!ends_with(text, "\n"))
        buffer_add_char(&op->printed.error_text, '\n');
}

struct executor_hooks output_hooks(struct server *server)
{
    return (struct executor_hooks){server, on_print, on_assert, texture_find};
}

static struct printed *held(const struct server *server, size_t *count)
{
    *count = server->held_output.size / sizeof(struct printed);
    return (struct printed *)(void *)server->held_output.data;
}

void output_hold(struct server *server, struct queued_op *op)
{
    buffer_add(&server->held_output, &op->printed, sizeof op->printed);
    op->printed.text = op->printed.error_text = (struct buffer){0};
}

void output_discard(struct server *server)
{
    size_t count;
    struct printed *launches = held(server, &count);
    for (size_t i = 0; i < count; i++) {
        buffer_free(&launches[i].text);
        buffer_free(&launches[i].error_text);
    }
    buffer_free(&server->held_output);
}

void output_flush(struct server *server)
{
    size_t count;
    const struct printed *launches = held(server, &count);
    if (count == 0 || server->closed || server->stopped)
        return;
    struct buffer numbers = {0};
    bool has_text = false;
    for (size_t i = 0; i < count; i++) {
        buffer_add(&numbers, &launches[i].launch, sizeof launches[i].launch);
        has_text |= launches[i].text.size > 0;
        if (launches[i].text.size)
            channel_send(server, (struct message){.kind = MESSAGE_STDOUT}, buffer_bytes(&launches[i].text));
        if (launches[i].error_text.size)
            channel_send(server, (struct message){.kind = MESSAGE_STDERR},
                         buffer_bytes(&launches[i].error_text));
    }
    reporter_record(server, FRAME_FLUSHED, buffer_bytes(&numbers), (struct bytes){0});
    // The marks in stdout mean something only beside this record.
    if (has_text)
        reporter_flush(server);
    buffer_free(&numbers);
    output_discard(server);
}

void output_report_lost(struct server *server)
{
    size_t count;
    const struct printed *launches = held(server, &count);
    for (const struct printed *launch = launches; count--; launch++) {
        size_t lines = 0;
        for (struct bytes rest = buffer_bytes(&launch->text), line; bytes_next_line(&rest, &line);)
            lines++;
        if (lines)
            reporter_finding(
                server,
                (struct log_entry){
                    .kind = FINDING_MISSING_SYNC,
                    .place.call = launch->place,
                    .remedy = "Wait for the kernel with cudaDeviceSynchronize() before main returns.",
                    .other.site = launch->first_site,
                    .other_label = "printed here",
                    .kernel = launch->kernel,
                },
                "The kernel %s printed %zu line%s, but the program ended before %s flushed.", launch->kernel,
                lines, text_plural(lines), lines == 1 ? "it was" : "they were");
    }
}

// Tail: what warpgrade_printf printed.
enum cuda_error harness_text(struct server *server, struct exchange *call)
{
    reporter_record(server, FRAME_HARNESS_TEXT, (struct bytes){0}, call->tail);
    return cudaSuccess;
}
