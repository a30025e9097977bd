#include "device/library/library.h"

#include "device/server/reporter.h"

handler library_submit;

void library_carry_out(struct server *server, struct queued_op *op)
{
    reporter_unsupported(server, (struct code_location){.call = op->work.place}, op->work.name);
}

enum cuda_error library_submit(struct server *server, struct exchange *call)
{
    return reporter_unsupported(server, (struct code_location){.call = call->place}, "this library");
}
