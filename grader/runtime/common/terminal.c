// A program's stdin and stdout are always pipes. When warpgrade relays them to a terminal, stdio must behave
// as it would there: each line appears at once, and so does a prompt before the program reads.

#include "protocol/report.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void act_as_on_a_terminal(void)
{
    if (!getenv(PROTOCOL_TERMINAL_VARIABLE))
        return;
    setvbuf(stdin, NULL, _IOLBF, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
}
