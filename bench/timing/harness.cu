#include <warpgrade.h>

int main(int, char **argv) {
    unsigned *a, *b, *c;
    prepare(argv[1], a, b, c);
    warpgrade_input(a, N, 0, 4e9);
    if (!strcmp(job, "add") || !strcmp(job, "managed")) warpgrade_input(b, N, 0, 4e9);
    else warpgrade_input(b, Side * Side, 0, 4e9);
    solve(a, b, c);
    warpgrade_result("out", c, 1 << 20);
}
