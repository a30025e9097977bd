// Feeds the CPU device's server what a hostile program might send.
//
// An input whose first byte is odd is sent as it is. Any other is read as a compact script of requests, whose
// numbers are drawn from the handles and addresses that the server gives out, so that the fuzzer gets past
// the first check.
#include "../unit/device_session.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char setup[] = "{\"buffers\": [{\"argument\": 0}, {\"result\": \"out\"}], \"inputs\": "
                            "[{\"argument\": 0, \"size\": 4, \"most\": 9}]}";

struct script {
    const uint8_t *next, *end;
};

static uint8_t next_byte(struct script *script)
{
    return script->next < script->end ? *script->next++ : 0;
}

static uint64_t next_number(struct script *script)
{
    uint8_t choice = next_byte(script), low = choice & 15;
    switch (choice >> 4) {
    case 8:
    case 9:
        return SESSION_HANDLE(choice & 31);
    case 10:
        return SESSION_DEVICE_ADDRESS + (low & 3) * (16 * MIB + 4 * KIB) + (low >> 2) * 12;
    case 11:
        return SESSION_SHARED_ADDRESS + (low & 3) * 2 * MEMORY_PAGE + (low >> 2) * 12;
    case 12:
        return SESSION_HOST_ADDRESS + low * 32;
    case 13:
        return UINT64_C(16) << low;
    case 14:
        return (UINT64_C(1) << (4 * low + 3)) - 1;
    case 15:
        return UINT64_MAX - low;
    default:
        return choice < 64 ? choice & 3 : choice - 64;
    }
}

static struct copy_side next_side(struct script *script)
{
    uint8_t choice = next_byte(script);
    struct copy_side side = {.form = choice & 8 ? choice & 7 : SIDE_POINTER};
    uint64_t *fields[] = {&side.address, &side.pitch, &side.rows, &side.x, &side.y, &side.z};
    for (size_t i = 0; i < COUNT_OF(fields) && i <= choice >> 4; i++)
        *fields[i] = next_number(script);
    return side;
}

static void add_copy(struct script *script, struct buffer *tail)
{
    uint8_t choice = next_byte(script);
    struct copy_request copy = {
        .shape = choice % 3U, .kind = choice / 3U % 6, .value_size = 1U << (choice >> 6)};
    copy.to = next_side(script);
    copy.from = next_side(script);
    copy.width = next_number(script);
    copy.height = copy.shape == COPY_LINEAR ? 1 : next_number(script);
    copy.depth = copy.shape == COPY_3D ? next_number(script) : 1;
    buffer_add(tail, &copy, sizeof copy);
}

static void add_array(struct script *script, struct buffer *tail)
{
    uint8_t choice = next_byte(script);
    struct array_request array = {.format = {{8 << (choice & 3)}, choice >> 2 & 3}, .flags = choice >> 4};
    for (int axis = 0; axis < 3; axis++)
        array.size[axis] = next_number(script);
    buffer_add(tail, &array, sizeof array);
}

static void add_tail(struct script *script, struct buffer *tail)
{
    static const char *const names[] = {"store", "spin", "greet", "counter", "cudaLacking"};
    uint8_t form = next_byte(script);
    if (form >= 240)
        buffer_add_string(tail, names[form % COUNT_OF(names)]);
    for (unsigned word = 0; form < 240 && word < form % 24U; word++) {
        // Structs mix numbers of both sizes.
        uint64_t number = next_number(script);
        if (next_byte(script) & 1)
            number = (uint32_t)number | next_number(script) << 32;
        buffer_add(tail, &number, sizeof number);
    }
}

static bool takes_copy(enum call_id call)
{
    static const char *const handlers[] = {
#define REQUEST(name, handler, ...) [CALL_##name] = #handler,
#define RUNTIME_CALL(name, handler, ...) [CALL_##name] = #handler,
#include "protocol/calls.def"
    };
    return strcmp(handlers[call], "copy_submit") == 0 || strcmp(handlers[call], "fill_submit") == 0;
}

static void add_request(struct script *script, struct session *session)
{
    uint8_t call = next_byte(script);
    if (call >= CALL_COUNT + 16) {
        uint64_t grid = next_number(script), stream = next_number(script);
        session_launch(session, 1 + call % 3, (uint32_t)grid, stream, next_number(script));
    } else if (call >= CALL_COUNT) {
        // What a copy from the program's memory would read.
        static const char zeros[64];
        buffer_add(&session->sent, zeros, 4 * (size_t)(call - CALL_COUNT + 1));
    } else {
        struct request request = {.call = call, .thread = 1, .frame_count = 1, .frames = {call}};
        request.stream = next_number(script);
        for (int i = 0; i < REQUEST_ARGUMENTS; i++)
            request.arguments[i] = next_number(script);
        struct buffer tail = {0};
        if (takes_copy(call))
            add_copy(script, &tail);
        else if (call == CALL_harness_input)
            buffer_add(&tail, &(struct input_range){-1, (double)next_number(script)},
                       sizeof(struct input_range));
        else if (call == CALL_harness_result)
            buffer_add_string(&tail, "out");
        else if (call == CALL_cudaMallocArray)
            add_array(script, &tail);
        else
            add_tail(script, &tail);
        session_add(session, request, buffer_bytes(&tail));
        buffer_free(&tail);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct script script = {data, data + size};
    struct session session = session_begin(setup);
    if (next_byte(&script) & 1)
        buffer_add(&session.sent, script.next, size - 1);
    else
        while (script.next < script.end && session.sent.size < SESSION_MOST_SENT - 4 * KIB)
            add_request(&script, &session);
    if (session.sent.size <= SESSION_MOST_SENT) {
        session_run(&session);
        // Whatever the program did, the device must finish its report, or the run would go ungraded.
        if (!session_count(&session, FRAME_END))
            abort();
    }
    session_end(&session);
    return 0;
}
