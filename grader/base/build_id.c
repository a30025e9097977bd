// Apart from install.c, since it is compiled again after every change to the source.

#include "base/install.h"

const char *install_build_id(void)
{
    return
#include "build_id.inc"
        ;
}
