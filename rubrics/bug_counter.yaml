version: 1
title: Find the bug in a shared count
order: 33
topic: Threads that work together
build: {provided: harness.h}
run: {harness: bug_counter.cu, args: ["{seed}", 1000]}
hints:
  - An atomic function takes the address to change, and the value to add or compare.
  - Between a thread's test of *largest and its store, another thread can store something larger.
checks:
  - name: Keeps a thread for each element
    points: 0
    metrics: {kernel: summarize, assert: [global_loads <= 4 * 32, thread_share <= 0.05, block_share <= 0.3]}
    hint: One thread that loops over the array has no race, but it wastes the GPU.

  - name: Counts the even elements
    points: 3
    matrix: &lengths [{n: 1, schedule: forward}, {n: 33, schedule: forward}, {n: 1000, schedule: reversed}, {n: 70001, schedule: shuffled}]
    run: &length {args: ["{seed}", "{n}"]}
    buffer: {kernel: summarize, arg: evens, type: int}
    hint: All the lanes of a warp load the count before any of them stores it.

  - name: Has no races or memory errors
    points: 4
    needs: Counts the even elements
    clean: true
    hint: The count is not the only result that many threads change.

  - name: Finds the largest element
    points: 3
    needs: Has no races or memory errors
    matrix: *lengths
    run: *length
    buffer: {kernel: summarize, arg: largest, type: int}
    hint: The comparison and the store must be one step, and odd elements count too.
