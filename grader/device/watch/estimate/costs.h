#ifndef WARPGRADE_DEVICE_WATCH_ESTIMATE_COSTS_H
#define WARPGRADE_DEVICE_WATCH_ESTIMATE_COSTS_H

// The parts of a GPU that a kernel can use up, and what each use costs.
//
// Costs are in cycles of one multiprocessor. For a part that all share, they are what it would take if each
// had an equal slice. They were measured on an H100 by the kernels of bench/estimate/calibration.cu that are
// named here. A profile scales them by its clock, its number of multiprocessors and its bandwidth.

enum resource {
    // Each multiprocessor has its own:
    RESOURCE_ISSUE,
    RESOURCE_FLOAT,
    RESOURCE_INTEGER,
    RESOURCE_DOUBLE,
    RESOURCE_SPECIAL,
    RESOURCE_TENSOR,
    RESOURCE_CONSTANT,
    RESOURCE_BARRIERS,
    RESOURCE_L1,      // these two are
    RESOURCE_SHARED,  // one piece of hardware
    RESOURCE_LATENCY, // the time of a warp that has the multiprocessor to itself
    // All share:
    RESOURCE_L2,
    RESOURCE_MEMORY,  // in bytes
    RESOURCE_ATOMICS, // in cycles of the one unit that serves the address
    RESOURCE_COUNT
};

struct costs {
    double of[RESOURCE_COUNT];
};

#define LAUNCH_US 3.0            // empty<0>
#define BLOCK_START 157.0        // empty<32>, empty<256>
#define BLOCK_LATENCY 200.0      // copy<64>
#define MEMORY_EFFICIENCY 0.945  // read_wide<256>
#define MEMORY_ROW_BYTES 40.0    // read_random<26>, write_random<26>: what opening a row of DRAM is worth
#define L2_SHARE_FOR_READS 0.6   // read_random<23>: what many multiprocessors read is kept twice
#define L2_SHARE_LEFT_DIRTY 0.15 // write_wide<64>: still unwritten when the kernel ends

#define L1_PASS 1.1        // cached<1>, shared_read<1>
#define L1_LINES_AT_ONCE 4 // cached<33>
#define L1_FILL_SECTOR 0.5
#define L1_STORE_LINE 2.0    // write_own_run<8>
#define L2_READ_LINE 1.35    // read_random<20>
#define L2_READ_SECTOR 0.65  // reread<19>
#define L2_WRITE_LINE 2.8    // write_random<20>
#define L2_WRITE_SECTOR 1.4  // rewrite
#define CONSTANT_INDEXED 7.2 // constant_read<1>: the least for up to 8 bytes at a computed address
#define CONSTANT_ADDRESS 2.0 // constant_read<32>

#define ATOMIC_PASS 1.45        // atomic_random<int, 2>: one update of a sector
#define ATOMIC_FLOAT_PASS 3.47  // atomic_random<float, 1>: one after another at one address
#define SHARED_RETRY_PASSES 4.0 // shared_atomic<float, 0>: a loop of compare-and-swap
#define SHARED_RETRY_CLASH 13.0 // shared_atomic<float, 2>

#define LATENCY_L1 32.0      // chase<0>
#define LATENCY_L2 280.0     // chase_in_l2
#define LATENCY_MEMORY 700.0 // chase<1024>
#define LATENCY_SHARED 29.0  // shared_chase
#define LATENCY_LOOP 20.0    // short_loop<1>
#define LATENCY_BRANCH 10.0
#define BARRIER_LATENCY 12.0 // barriers<256>
#define BARRIER_WARP 2.0     // barriers<0>, barriers<1024>

#endif
