version: 1
title: Find the bug in managed memory
order: 21
topic: Memory
build: {provided: harness.h}
run: {harness: bug_managed.cu, args: ["{seed}", 300]}
hints:
  - A launch only queues the kernel. The host goes straight on to its next line.
  - Between the launch and the loop that adds, the host must wait for the GPU.
checks:
  - name: Uses managed memory
    points: 0
    calls: {cudaMallocManaged: true}
    hint: The program can be mended without going back to cudaMalloc.

  - name: The kernel does the squaring
    points: 0
    metrics: {kernel: square, assert: [global_stores >= 10, thread_share <= 0.05]}
    hint: Keep the kernel and its launch as they are.

  - name: The host and the kernel take turns
    points: 5
    clean: [missing-sync]
    hint: When the host starts to add, has the kernel finished?

  - name: Returns the sum of the squares
    points: 4
    needs: The host and the kernel take turns
    matrix: {n: [2, 256, 300, 70001]}
    run: {args: ["{seed}", "{n}"]}
    on_device: true
    output: {from: harness, same_as: solution}
    hint: Square each number once, and add them after that.

  - name: Makes no memory errors, and frees what it allocates
    points: 1
    needs: Returns the sum of the squares
    clean: [all, leak]
    hint: Free the managed memory after the host has read it.
