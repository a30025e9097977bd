#include "base/progress_bar.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    WIDEST_BAR = 40,
    ROOM_FOR_WORDS = 48,
    SAMPLES_FOR_ESTIMATE = 3,
};

#define SECONDS_BETWEEN_DRAWS 0.1

struct progress_bar progress_bar_new(size_t done, size_t total, const char *unit)
{
    const char *terminal = getenv("TERM");
    return (struct progress_bar){.done = done,
                                 .total = total,
                                 .done_before = done,
                                 .started = clock_seconds(),
                                 .on_terminal =
                                     isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
                                 .unit = unit};
}

void progress_bar_start(struct progress_bar *bar, size_t done, size_t total)
{
    *bar = progress_bar_new(done, total, "");
    progress_bar_draw(bar);
}

static void estimate(const struct progress_bar *bar, char *text, size_t size)
{
    size_t samples = bar->done - bar->done_before;
    *text = '\0';
    if (samples < SAMPLES_FOR_ESTIMATE || bar->done >= bar->total)
        return;
    double left = (clock_seconds() - bar->started) / (double)samples * (double)(bar->total - bar->done);
    if (left < 90)
        snprintf(text, size, ", about %.0f s left", left + 0.5);
    else
        snprintf(text, size, ", about %.0f min left", left / 60);
}

void progress_bar_draw(struct progress_bar *bar)
{
    if (!bar->on_terminal || bar->total == 0 || clock_seconds() - bar->drawn < SECONDS_BETWEEN_DRAWS)
        return;
    bar->drawn = clock_seconds();
    struct winsize window;
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    int width = columns - ROOM_FOR_WORDS < WIDEST_BAR ? columns - ROOM_FOR_WORDS : WIDEST_BAR;
    char cells[WIDEST_BAR + 1] = "", left[48], line[160];
    for (int i = 0; i < width; i++)
        cells[i] = (size_t)i * bar->total < bar->done * (size_t)width ? '#' : '.';
    estimate(bar, left, sizeof left);
    snprintf(line, sizeof line, "[%s] %zu/%zu%s%s", cells, bar->done, bar->total, bar->unit, left);
    fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
}

void progress_bar_advance(struct progress_bar *bar, size_t count, const char *news)
{
    bar->done += count;
    if (bar->on_terminal)
        progress_bar_draw(bar);
    else
        fprintf(stderr, "[%zu/%zu] %s\n", bar->done, bar->total, news);
}

void progress_bar_clear(struct progress_bar *bar)
{
    if (bar->on_terminal)
        fputs("\r\033[K", stderr);
    bar->drawn = 0;
}
