// warpgrade-device: the CPU device for one run. warpgrade starts it with the descriptors of
// protocol/report.h.
#include "base/file.h"
#include "device/server/server.h"
#include "protocol/report.h"
#include "sandbox/sandbox.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    sandbox_narrow_if_asked(count, arguments);
    if (fcntl(PROTOCOL_REPORT_FD, F_GETFD) < 0 || fcntl(PROTOCOL_CHANNEL_FD, F_GETFD) < 0) {
        fputs("warpgrade-device is a part of warpgrade, which starts it. Try `warpgrade run FILE.cu`.\n",
              stderr);
        return EXIT_USAGE;
    }
    signal(SIGPIPE, SIG_IGN);
    server_stop_on_signal(SIGUSR1);
    struct arena *arena = arena_new();
    struct error error;
    struct bytes setup;
    bool served = descriptor_read(arena, PROTOCOL_SETUP_FD, "the setup", GIB, &setup, &error) &&
                  server_run(setup, PROTOCOL_CHANNEL_FD, PROTOCOL_REPORT_FD, &error);
    if (!served)
        fprintf(stderr, "%s\n", error.message);
    arena_free(arena);
    return served ? EXIT_PASSED : EXIT_UNGRADED;
}
