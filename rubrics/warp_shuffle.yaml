version: 1
title: Lanes that pass values along
order: 31
topic: Threads that work together
build: {provided: harness.h}
run: {harness: warp_shuffle.cu, args: ["{seed}", 384]}
hints:
  - At each step, every lane adds the value that it fetched to its own.
  - A lane with no element must not return early, since the others read from it. Give it a 0.
checks:
  - name: Sums each warp
    points: 3
    buffer: &sums {kernel: warpSum, arg: sums, type: int, unwritten: -999}
    hint: Only lane 0 ends with the whole total, and w counts warps across the grid.

  - name: Works when the last warp is not full
    points: 2
    needs: Sums each warp
    matrix: &lengths {n: [1, 31, 33, 128, 211, 70001]}
    run: &length {args: ["{seed}", "{n}"]}
    buffer: *sums
    hint: All 32 lanes take part in each shuffle, with or without an element.

  - name: Adds with shuffles
    points: 3
    needs: Sums each warp
    metrics: {kernel: warpSum, assert: [shuffles > 0, global_loads <= 12, shared_stores == 0, atomics == 0, block_share <= 0.75]}
    hint: Each lane loads one element. The rest happens in registers.

  - name: Has no races or memory errors
    points: 2
    needs: Sums each warp
    matrix: *lengths
    run: *length
    clean: true
    hint: All 32 lanes make each shuffle, and one lane of each warp that has an element stores its sum.
