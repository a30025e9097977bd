version: 1
title: Find the bug in a pinned staging buffer
order: 60
topic: Libraries and the runtime
build: {provided: harness.h}
# On a GPU, copies this small are often over before the host can spoil them.
device: cpu
run: {harness: bug_staging.cu, args: ["{seed}", 6]}
hints:
  - When the host fills a staging buffer for chunk 2, has chunk 0 been copied out of it?
  - Before you fill a buffer, wait for its own stream, or for an event recorded after its last copy.
checks:
  - name: Squares every chunk
    points: 5
    matrix: {chunks: [1, 2, 3, 6, 301]}
    run: {args: ["{seed}", "{chunks}"]}
    buffer: {result: device, type: float, unwritten: -999}
    hint: The host must not refill a buffer that a queued copy has yet to read.

  - name: Keeps the two staging buffers
    points: 1
    needs: Squares every chunk
    calls:
      cudaMallocHost: 1..2
      cudaMemcpyAsync: {direction: HostToDevice, count: 6, streams: 2}
    hint: Each chunk is copied from pinned memory, in its side's stream.

  - name: Still overlaps the chunks
    points: 2
    needs: Keeps the two staging buffers
    launch: {kernel: square, count: 6, streams: 2, queued: 2..}
    hint: Wait as late as you can, and only for the buffer that you are about to fill.

  - name: Does not keep waiting for the whole device
    points: 1
    needs: Still overlaps the chunks
    run: {args: ["{seed}", 301]}
    calls: {cudaDeviceSynchronize: ..10}
    hint: cudaDeviceSynchronize waits for both streams, so the next chunk overlaps nothing.

  - name: Has no missing waits, memory errors or leaks
    points: 1
    needs: Squares every chunk
    matrix: {chunks: [1, 6]}
    run: {args: ["{seed}", "{chunks}"]}
    clean: [all, leak]
    hint: Wait for both streams before you free their buffers.
