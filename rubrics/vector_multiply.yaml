version: 1
title: One thread for each element
order: 7
topic: Arrays and grids
build: {provided: harness.h}
hints:
  - The kernel needs no loop. Thread i reads a[i] and b[i], and writes c[i].
  - cudaMalloc and cudaMemcpy count bytes, so 512 floats are 512 * sizeof(float).
  - Give the kernel the pointers that cudaMalloc filled in, not main's own arrays.
checks:
  - name: Launches 1 block of 512 threads
    points: 1
    launch: {kernel: multiply, grid: 1, block: 512, count: 1}
    hint: In <<<blocks, threads>>> the first number counts blocks.

  - name: The kernel multiplies any numbers
    points: 3
    run: &any_numbers {harness: vector_multiply.cu, args: ["{seed}"]}
    buffer: {kernel: multiply, arg: c, type: float, unwritten: -999}
    hint: With one block, threadIdx.x is the index of the thread's element.

  - name: Each thread takes one element
    points: 1
    needs: The kernel multiplies any numbers
    run: *any_numbers
    metrics: {kernel: multiply, assert: thread_accesses <= 6}
    hint: The kernel needs no loop. The launch starts a thread for each element.

  - name: The inputs reach the kernel
    points: 2
    needs: Each thread takes one element
    buffer: {kernel: multiply, arg: c, type: float}
    hint: Copy both a and b to the device before the launch. cudaMemcpy takes the destination first.

  - name: The products come back to the host
    points: 1
    needs: The inputs reach the kernel
    on_device: true
    output: {from: host, same_as: solution, extra: ignore}
    hint: After the launch, copy the device's result into c with cudaMemcpyDeviceToHost.

  - name: The last product comes back too
    points: 1
    needs: The products come back to the host
    on_device: true
    output: {from: host, lines: "c[511] = 131584.0", extra: ignore}
    hint: cudaMemcpy counts bytes, and all 512 floats must come back.

  - name: Makes no memory errors, and frees what it allocates
    points: 1
    needs: The inputs reach the kernel
    clean: [all, leak]
    hint: Each cudaMalloc needs a cudaFree.
