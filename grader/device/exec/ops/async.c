// mbarrier and cp.async. A copy is carried out at once, so only the watchers care about waits.
#include "device/exec/ops/access.h"
#include "device/exec/ops/select.h"

#include <stdalign.h>

// The eight bytes of an mbarrier, which PTX leaves opaque. An arrival's token is a copy from just before it.
struct mbarrier {
    uint64_t phase : 1;
    uint64_t expected : 20;
    uint64_t pending : 20;
    int64_t bytes_due : 23;
};

// What a lane does to an mbarrier, in the same eight bytes as an atomic's operand.
struct change {
    uint64_t arrivals : 20;
    uint64_t drops : 1;
    int64_t bytes_due : 23;
};

enum mbarrier_action {
    MBARRIER_INIT,
    MBARRIER_ARRIVE,
    MBARRIER_DROP,
    MBARRIER_EXPECT,
    MBARRIER_COMPLETE,
    MBARRIER_TEST,
    MBARRIER_TRY,
    MBARRIER_PENDING,
};

// An mbarrier op's first rows. The others are a memory op's.
enum {
    MBARRIER_RESULT,
    MBARRIER_COUNT, // or what a wait compares the phase with
    MBARRIER_BYTES,
    MBARRIER_ACTION, // a number
};

// A copy's rows.
enum {
    COPY_TO,
    COPY_FROM,
    COPY_SIZE,
    COPY_FILLED,  // the bytes that are read; zeros make up the rest
    COPY_IGNORED, // a predicate: none are read
    COPY_MBARRIER,
    COPY_TO_SPACE, // numbers
    COPY_FROM_SPACE,
};

enum {
    BULK_PIECE = 16
};

static bool change_mbarrier(void *cell, const void *operand, const void *unused)
{
    (void)unused;
    struct mbarrier barrier;
    struct change change;
    memcpy(&barrier, cell, sizeof barrier);
    memcpy(&change, operand, sizeof change);
    barrier.bytes_due += change.bytes_due;
    barrier.expected -= change.drops ? change.arrivals : 0;
    barrier.pending -= change.arrivals;
    if (barrier.pending == 0 && barrier.bytes_due == 0) {
        barrier.phase ^= 1;
        barrier.pending = barrier.expected;
    }
    memcpy(cell, &barrier, sizeof barrier);
    return true;
}

static void run_request(struct access_request *request, lane_mask mask)
{
    SIMD_PICK(request->warp->launch->executor->simd, access_run)(request, mask);
}

static void change_mbarriers(struct access_request *request, const struct change *changes, lane_mask mask)
{
    request->access.order = ORDER_RELEASE;
    request->access.values = changes;
    request->atomic = (struct atomic_action){change_mbarrier, change_mbarrier, (const void *)changes,
                                             (const void *)changes};
    run_request(request, mask);
}

static struct access_request mbarrier_request(enum access_kind kind, uint64_t *addresses, void *loaded,
                                              OP_PARAMETERS)
{
    union access_mode mode = {op->mode};
    EACH_LANE(lane)
    addresses[lane] =
        mode.space == PTX_SHARED
            ? ((const uint32_t *)OP_ROW(ACCESS_ADDRESS))[lane] + op->rows[ACCESS_OFFSET]
            : ((const uint64_t *)OP_ROW(ACCESS_ADDRESS))[lane] + (uint64_t)(int32_t)op->rows[ACCESS_OFFSET];
    struct access_request request =
        access_prepare(warp, op, kind, mode.space, addresses, sizeof(struct mbarrier));
    request.loaded = loaded;
    return request;
}

OP_HANDLER(initialise)
{
    const uint32_t *counts = OP_ROW(MBARRIER_COUNT);
    uint64_t addresses[WARP_LANES];
    struct mbarrier barriers[WARP_LANES];
    EACH_LANE(lane)
    barriers[lane] = (struct mbarrier){.expected = counts[lane], .pending = counts[lane]};
    struct access_request request = mbarrier_request(ACCESS_STORE, addresses, NULL, op, frame, mask, warp);
    request.access.values = barriers;
    run_request(&request, mask);
}

OP_HANDLER(arrive)
{
    const uint32_t *counts = OP_ROW(MBARRIER_COUNT);
    const int32_t *bytes = OP_ROW(MBARRIER_BYTES);
    enum mbarrier_action action = op->rows[MBARRIER_ACTION];
    uint64_t addresses[WARP_LANES], tokens[WARP_LANES];
    struct change changes[WARP_LANES];
    EACH_LANE(lane)
    changes[lane] = (struct change){counts[lane], action == MBARRIER_DROP,
                                    action == MBARRIER_COMPLETE ? -(int64_t)bytes[lane] : bytes[lane]};
    struct access_request request = mbarrier_request(ACCESS_ATOMIC, addresses, tokens, op, frame, mask, warp);
    change_mbarriers(&request, changes, mask);
    lanes_store64(OP_ROW(MBARRIER_RESULT), tokens, mask);
}

// A token and a parity both have the phase in their lowest bit.
OP_HANDLER(test_phase)
{
    const uint32_t *phases = OP_ROW(MBARRIER_COUNT);
    uint64_t addresses[WARP_LANES];
    struct mbarrier barriers[WARP_LANES];
    struct access_request request = mbarrier_request(ACCESS_LOAD, addresses, barriers, op, frame, mask, warp);
    request.access.order = ORDER_ACQUIRE;
    run_request(&request, mask);
    lane_mask over = 0;
    EACH_LANE_IN(lane, mask)
    over |= (lane_mask)(barriers[lane].phase != (phases[lane] & 1)) << lane;
    OP_PREDICATE(MBARRIER_RESULT) = lanes_blend(OP_PREDICATE(MBARRIER_RESULT), over, mask);
    warp->poll_total += over == mask ? 0 : hash_mix(addresses[lanes_first(mask)], over);
}

OP_HANDLER(pending_count)
{
    EACH_LANE_IN(lane, mask)
    {
        struct mbarrier token;
        memcpy(&token, (const uint64_t *)OP_ROW(MBARRIER_COUNT) + lane, sizeof token);
        ((uint32_t *)OP_ROW(MBARRIER_RESULT))[lane] = token.pending;
    }
}

static bool emit_with_results(struct binder *binder, struct op op)
{
    binder->source_count = 0;
    emit(binder, op, FLOW_COPY);
    return true;
}

// [token,] [address] [, count or bytes]
static bool select_arrival(struct binder *binder, const struct ptx_instruction *instruction,
                           enum mbarrier_action action, uint32_t arrivals)
{
    uint32_t position = ptx_writes_first_operand(instruction);
    if (position >= instruction->operand_count)
        return false;
    const struct ptx_operand *operands = instruction->operands + position;
    struct op op = {.run = action == MBARRIER_INIT ? initialise : arrive};
    access_bind(binder, instruction, operands, 0, &op);
    op.rows[MBARRIER_COUNT] = bind_constant(binder, arrivals, PTX_U32);
    op.rows[MBARRIER_BYTES] = bind_constant(binder, 0, PTX_U32);
    if (position + 1 < instruction->operand_count)
        op.rows[ptx_has(instruction, "expect_tx complete_tx") ? MBARRIER_BYTES : MBARRIER_COUNT] =
            bind_source(binder, &operands[1], PTX_U32);
    op.rows[MBARRIER_ACTION] = action;
    op.rows[MBARRIER_RESULT] = bind_result(binder, position ? instruction->operands : NULL, PTX_B64);
    return emit_with_results(binder, op);
}

bool select_mbarrier(struct binder *binder, const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    int action = ptx_choice(instruction,
                            "init arrive arrive_drop expect_tx complete_tx test_wait try_wait pending_count");
    struct op op = {0};
    if (action < 0)
        return ptx_has(instruction, "inval");
    if (action != MBARRIER_TEST && action != MBARRIER_TRY && action != MBARRIER_PENDING)
        return select_arrival(binder, instruction, action,
                              action != MBARRIER_EXPECT && action != MBARRIER_COMPLETE);
    if (instruction->operand_count < (action == MBARRIER_PENDING ? 2 : 3))
        return false;
    if (action == MBARRIER_PENDING) {
        op.run = pending_count;
        op.rows[MBARRIER_COUNT] = bind_source(binder, &operands[1], PTX_B64);
    } else {
        op.run = test_phase;
        access_bind(binder, instruction, &operands[1], 0, &op);
        op.rows[MBARRIER_COUNT] = bind_source(binder, &operands[2], PTX_B32);
    }
    op.rows[MBARRIER_RESULT] =
        bind_result(binder, &operands[0], action == MBARRIER_PENDING ? PTX_B32 : PTX_PRED);
    return emit_with_results(binder, op);
}

// Copies

struct piece {
    uint64_t to[WARP_LANES], from[WARP_LANES];
    alignas(64) unsigned char bytes[WARP_LANES * BULK_PIECE];
    struct taint taints[ACCESS_MAX_ELEMENTS];
    uint32_t size;
};

static void read_piece(struct piece *piece, const struct op *op, lane_mask mask, struct warp *warp)
{
    struct access_request request =
        access_prepare(warp, op, ACCESS_LOAD, op->rows[COPY_FROM_SPACE], piece->from, piece->size);
    request.access.elements = piece->size / sizeof(uint32_t);
    request.loaded = piece->bytes;
    run_request(&request, mask);
    memcpy(piece->taints, request.loaded_taint, sizeof piece->taints);
}

static void write_piece(const struct piece *piece, const struct op *op, lane_mask mask, struct warp *warp)
{
    struct access_request request =
        access_prepare(warp, op, ACCESS_STORE, op->rows[COPY_TO_SPACE], piece->to, piece->size);
    request.access.elements = piece->size / sizeof(uint32_t);
    request.access.values = piece->bytes;
    for (uint32_t i = 0; i < request.access.elements; i++)
        request.access.taint = piece->taints[i].undefined ? piece->taints : request.access.taint;
    run_request(&request, mask);
}

// The source may end before a whole piece does, so a short one is read a byte at a time.
static void read_short(struct piece *piece, unsigned lane, uint32_t size, const struct op *op,
                       struct warp *warp)
{
    uint64_t addresses[WARP_LANES] = {0};
    unsigned char bytes[WARP_LANES];
    for (uint32_t i = 0; i < size; i++) {
        addresses[lane] = piece->from[lane] + i;
        warp_load(warp, op, op->rows[COPY_FROM_SPACE], addresses, 1, UINT32_C(1) << lane, bytes);
        piece->bytes[lane * piece->size + i] = bytes[lane];
    }
}

OP_HANDLER(copy_small)
{
    const uint32_t *filled = OP_ROW(COPY_FILLED);
    struct piece piece = {.size = op->mode};
    memcpy(piece.to, OP_ROW(COPY_TO), sizeof piece.to);
    memcpy(piece.from, OP_ROW(COPY_FROM), sizeof piece.from);
    lane_mask whole = 0;
    EACH_LANE_IN(lane, mask & ~OP_PREDICATE(COPY_IGNORED))
    {
        if (filled[lane] >= piece.size)
            whole |= UINT32_C(1) << lane;
        else
            read_short(&piece, lane, filled[lane], op, warp);
    }
    read_piece(&piece, op, whole, warp);
    write_piece(&piece, op, mask, warp);
    lane_mask defined = warp->watch ? mask : 0;
    for (uint32_t i = 0; i < piece.size / sizeof(uint32_t); i++)
        defined &= ~piece.taints[i].undefined;
    EACH_LANE_IN(lane, defined)
    watch_copy_begun(warp->watch, warp->index, lane, (uint32_t)piece.to[lane] - SHARED_START, piece.size);
}

OP_HANDLER(commit_copies)
{
    watch_copies_committed(warp->watch, warp->index, mask);
}

OP_HANDLER(await_copies)
{
    watch_copies_awaited(warp->watch, warp->index, mask, op->mode);
}

// One side is shared memory, so a size beyond that ends in a fault before long.
OP_HANDLER(copy_in_bulk)
{
    const uint64_t *to = OP_ROW(COPY_TO), *from = OP_ROW(COPY_FROM);
    const uint32_t *sizes = OP_ROW(COPY_SIZE);
    struct piece piece = {.size = BULK_PIECE};
    struct change changes[WARP_LANES] = {0};
    EACH_LANE_IN(lane, mask)
    {
        for (uint64_t at = 0; at < sizes[lane]; at += BULK_PIECE) {
            piece.to[lane] = to[lane] + at;
            piece.from[lane] = from[lane] + at;
            read_piece(&piece, op, UINT32_C(1) << lane, warp);
            write_piece(&piece, op, UINT32_C(1) << lane, warp);
        }
        changes[lane].bytes_due = -(int64_t)sizes[lane];
    }
    if (op->rows[COPY_TO_SPACE] != PTX_SHARED)
        return;
    struct access_request request =
        access_prepare(warp, op, ACCESS_ATOMIC, PTX_SHARED, OP_ROW(COPY_MBARRIER), sizeof(struct mbarrier));
    request.loaded = piece.bytes;
    change_mbarriers(&request, changes, mask);
}

static bool is_predicate(const struct binder *binder, const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_REGISTER &&
           binder->routine->body->registers[operand->index] == PTX_PRED;
}

// [to], [from], size [, filled or ignored] [, cache policy]
static bool select_small_copy(struct binder *binder, const struct ptx_instruction *instruction, struct op op)
{
    const struct ptx_operand *operands = instruction->operands;
    uint64_t size = operands[2].value;
    if (operands[2].kind != PTX_OPERAND_INTEGER || (size != 4 && size != 8 && size != 16))
        return false;
    op.run = copy_small;
    op.mode = (uint32_t)size;
    op.rows[COPY_FILLED] = bind_constant(binder, size, PTX_U32);
    op.rows[COPY_IGNORED] = bind_constant(binder, 0, PTX_PRED);
    if (instruction->operand_count - ptx_has(instruction, "L2::cache_hint") > 3) {
        bool ignores = is_predicate(binder, &operands[3]);
        op.rows[ignores ? COPY_IGNORED : COPY_FILLED] =
            bind_source(binder, &operands[3], ignores ? PTX_PRED : PTX_U32);
    }
    return emit_with_results(binder, op);
}

// wait_group leaves its number of groups pending. wait_all leaves nothing, and nor does an arrival, since the
// mbarrier then orders what follows.
static void emit_copy_order(struct binder *binder, const struct ptx_instruction *instruction)
{
    if (!binder->kernel->executor->config.watch || ptx_has(instruction, "bulk prefetch"))
        return;
    bool leaves_some = ptx_has(instruction, "wait_group") && instruction->operand_count;
    emit(binder,
         (struct op){.run = ptx_has(instruction, "commit_group") ? commit_copies : await_copies,
                     .mode = leaves_some ? (uint32_t)instruction->operands->value + 1 : 0},
         FLOW_OWN);
}

bool select_copy(struct binder *binder, const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    if (ptx_has(instruction, "commit_group wait_group wait_all prefetch arrive")) {
        emit_copy_order(binder, instruction);
        return !ptx_has(instruction, "arrive") ||
               select_arrival(binder, instruction, MBARRIER_ARRIVE, ptx_has(instruction, "noinc"));
    }
    if (instruction->operand_count < 3 || ptx_has(instruction, "tensor reduce multicast::cluster cp_mask"))
        return false;
    bool to_shared = ptx_space_of(instruction) == PTX_SHARED;
    struct op op = {.run = copy_in_bulk};
    op.rows[COPY_TO] = bind_address(binder, &operands[0]);
    op.rows[COPY_FROM] = bind_address(binder, &operands[1]);
    op.rows[COPY_TO_SPACE] = to_shared ? PTX_SHARED : PTX_GLOBAL;
    op.rows[COPY_FROM_SPACE] = to_shared && ptx_has(instruction, "global") ? PTX_GLOBAL : PTX_SHARED;
    if (!ptx_has(instruction, "bulk"))
        return select_small_copy(binder, instruction, op);
    op.rows[COPY_SIZE] = bind_source(binder, &operands[2], PTX_U32);
    if (to_shared)
        op.rows[COPY_MBARRIER] =
            instruction->operand_count > 3 ? bind_address(binder, &operands[3]) : bind_fail(binder);
    return emit_with_results(binder, op);
}
