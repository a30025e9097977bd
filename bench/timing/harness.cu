#include <warpgrade.h>

int main(int, char **argv) {
    unsigned *a, *b, *c;
    prepare(argv[1], a, b, c);
    bool adds = strstr("add managed", job), is_small = strstr("multiply four_streams", job);
    warpgrade_input(a, is_small ? Side * Side : N, 0, 4e9);
    warpgrade_input(b, adds ? N : Side * Side, 0, 4e9);
    solve(a, b, c);
    warpgrade_result("out", c, 1 << 20);
}
