// Arguments: shapes, such as 8x4x2

#include "harness.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        dim3 shape;
        sscanf(argv[i], "%ux%ux%u", &shape.x, &shape.y, &shape.z);
        bool legal = launchIfLegal(shape);
        warpgrade_printf("launchIfLegal(dim3(%u, %u, %u)) returned %s\n", shape.x, shape.y, shape.z,
                         legal ? "true" : "false");
    }
    return 0;
}
