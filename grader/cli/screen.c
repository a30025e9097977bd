#include "cli/screen.h"

#include "base/text.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum {
    USUAL_ROWS = 24,
    USUAL_COLUMNS = 80,
    LEAST_GRADE_ROWS = 10,
    MOST_DIFFERENCES = 4,
    MOST_WARP_ROWS = 2,
};

// One row of a line: as many words as the terminal's width takes, with the colours in them.
static size_t row_size(struct arena *arena, struct bytes line, size_t columns)
{
    size_t at = 0, after_space = 0;
    for (size_t width = 0; at < line.size;) {
        size_t size = line.data[at] == '\x1b' ? strcspn(line.data + at, "m") + 1 : 1;
        while ((line.data[at + size] & 0xc0) == 0x80)
            size++;
        width += line.data[at] == '\x1b' ? 0
                 : line.data[at] == '\t' ? 8 - width % 8
                                         : text_width(arena_strndup(arena, line.data + at, size));
        if (width > columns && at > 0)
            return 2 * after_space > at ? after_space : at;
        after_space = line.data[at] == ' ' ? at + 1 : after_space;
        at += size;
    }
    return at;
}

static struct strings rows_of(struct arena *arena, struct bytes text, size_t columns)
{
    struct strings rows = {0};
    for (struct bytes line; bytes_next_line(&text, &line);) {
        do {
            size_t size = row_size(arena, line, columns);
            strings_add(arena, &rows, arena_strndup(arena, line.data, size));
            line = (struct bytes){line.data + size, line.size - size};
        } while (line.size);
    }
    return rows;
}

static struct strings grade_rows(struct arena *arena, const struct result *results, size_t count,
                                 size_t columns)
{
    struct report report = {results, count, .style = report_style_for(STDOUT_FILENO)};
    struct buffer text = {0};
    report.style.columns = (int)columns;
    report_text(arena, &report, &text);
    return rows_of(arena, buffer_take(&text, arena), columns);
}

// The first result that did not pass, with only its first check that did not.
static struct result first_failure(const struct result *results, size_t count)
{
    struct result result = results[0];
    for (size_t i = count; i-- > 0;)
        result = results[i].verdict == VERDICT_PASSED ? result : results[i];
    while (result.check_count &&
           (result.checks->verdict == VERDICT_PASSED || result.checks->verdict == VERDICT_SKIPPED)) {
        result.checks++;
        result.check_count--;
    }
    result.check_count = result.check_count > 0;
    result.notes = (struct strings){0};
    return result;
}

// Fewer examples leave room for the hint that follows them.
static void shorten(struct explanation *why)
{
    if (why->difference_count > MOST_DIFFERENCES) {
        why->differences_omitted += why->difference_count - MOST_DIFFERENCES;
        why->difference_count = MOST_DIFFERENCES;
    }
    if (why->row_count > MOST_WARP_ROWS) {
        why->rows_omitted += why->row_count - MOST_WARP_ROWS;
        why->row_count = MOST_WARP_ROWS;
    }
}

static void print_rows(struct strings rows, size_t most)
{
    for (size_t i = 0; i < rows.count && i < most; i++)
        puts(i + 1 == most && most < rows.count ? "  ..." : rows.items[i]);
    if (report_style_for(STDOUT_FILENO).colour)
        fputs("\x1b[0m", stdout);
}

void screen_draw(struct arena *arena, const struct result *results, size_t count, const char *message,
                 const char *keys)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    size_t columns = size.ws_col ? size.ws_col : USUAL_COLUMNS;
    struct strings said = rows_of(arena, bytes_of(message), columns),
                   footer = rows_of(arena, bytes_of(keys), columns);
    // A blank row stands before the keys, and the cursor on the row after them.
    size_t room = size.ws_row ? size.ws_row : USUAL_ROWS, below = footer.count + 2;
    room = room > below + 1 ? room - below : 2;
    struct strings grade = count ? grade_rows(arena, results, count, columns) : (struct strings){0};
    size_t wanted = said.count ? said.count + 1 : 0,
           least = room < LEAST_GRADE_ROWS ? room : LEAST_GRADE_ROWS;
    size_t grade_room = room > wanted + least ? room - wanted : least;
    if (grade.count > grade_room) {
        struct result failure = first_failure(results, count);
        grade = grade_rows(arena, &failure, 1, columns);
        if (grade.count > grade_room && failure.check_count) {
            struct check_result brief = *failure.checks;
            shorten(&brief.shown);
            failure.checks = &brief;
            grade = grade_rows(arena, &failure, 1, columns);
        }
    }
    fputs("\x1b[H\x1b[2J", stdout);
    print_rows(grade, grade_room);
    room -= grade.count < grade_room ? grade.count : grade_room;
    if (said.count && room > 1) {
        fputs(grade.count ? "\n" : "", stdout);
        print_rows(said, room - 1);
    }
    printf("\n%s\n", keys);
    fflush(stdout);
}

// A signal handler can reach only these.
static struct termios found;
static volatile sig_atomic_t is_held;

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static struct sigaction earlier[COUNT_OF(ending_signals)];

void screen_release(void)
{
    if (!is_held)
        return;
    is_held = false;
    tcsetattr(STDIN_FILENO, TCSANOW, &found);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaction(ending_signals[i], &earlier[i], NULL);
}

static void release_and_end(int number)
{
    screen_release();
    raise(number);
}

// Every time, since a shell sets the terminal back while this is suspended.
static void hold(void)
{
    if (!is_held && tcgetattr(STDIN_FILENO, &found) != 0)
        return;
    for (size_t i = 0; !is_held && i < COUNT_OF(ending_signals); i++)
        sigaction(ending_signals[i], &(struct sigaction){.sa_handler = release_and_end}, &earlier[i]);
    is_held = true;
    struct termios immediate = found;
    immediate.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    immediate.c_cc[VMIN] = 1;
    immediate.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &immediate);
}

int screen_wait_for_key(int milliseconds)
{
    // A job in the background that touches its terminal is stopped.
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    struct pollfd input = {.fd = foreground < 0 || foreground == getpgrp() ? STDIN_FILENO : -1,
                           .events = POLLIN};
    if (input.fd >= 0)
        hold();
    unsigned char key;
    if (poll(&input, 1, milliseconds) != 1)
        return 0;
    if (read(STDIN_FILENO, &key, 1) == 1)
        return key;
    poll(NULL, 0, milliseconds);
    return 0;
}
