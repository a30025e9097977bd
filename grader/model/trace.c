#include "model/trace.h"

json_t *trace_request_to_json(const struct trace_request *request)
{
    json_t *chosen = json_array();
    for (size_t i = 0; i < TRACE_CHOSEN_WARPS; i++)
        json_array_append_new(chosen, json_pack("{sI sI}", "block", (json_int_t)request->chosen[i].block,
                                                "warp", (json_int_t)request->chosen[i].warp));
    return json_pack("{sI sI so}", "address", (json_int_t)request->address, "launch",
                     (json_int_t)request->launch, "chosen", chosen);
}

struct trace_request trace_request_from_json(const json_t *json)
{
    struct trace_request request = {.address = (uint64_t)json_get_integer(json, "address"),
                                    .launch = (uint32_t)json_get_integer(json, "launch")};
    for (size_t i = 0; i < TRACE_CHOSEN_WARPS; i++) {
        const json_t *chosen = json_array_get(json_object_get(json, "chosen"), i);
        request.chosen[i] = (struct chosen_warp){(uint64_t)json_get_integer(chosen, "block"),
                                                 (uint32_t)json_get_integer(chosen, "warp")};
    }
    return request;
}
