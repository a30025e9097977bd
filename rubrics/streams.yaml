version: 1
title: Copy and compute at the same time
order: 40
topic: Speed
build: {provided: harness.h}
run: {harness: streams.cu, args: ["{seed}", 600]}
hints:
  - Chunk c starts at element c * (n / 4), in both arrays. Give the kernel that pointer and the chunk's length.
  - Use two loops. The first queues the work, and the second waits for each stream and destroys it.
checks:
  - name: The kernel does the doubling
    points: 0
    metrics: {kernel: twice, assert: [global_stores >= 600 / 32, thread_share <= 0.05]}
    hint: Launch twice with a thread for each element of the chunk.

  - name: Has no races, missing waits or memory errors
    points: 0
    clean: true
    hint: A chunk's copies and kernel touch only that chunk, in one stream. Wait for every stream before you return.

  - name: Doubles every element
    points: 3
    matrix: {n: [4, 600, 1024, 70004]}
    run: {args: ["{seed}", "{n}"]}
    buffer: {result: host, type: float}
    hint: Offsets into the arrays count floats, but the size of a copy counts bytes.

  - name: Launches each chunk in its own stream
    points: 2
    needs: Doubles every element
    launch: {kernel: twice, count: 4, streams: 4}
    hint: The stream is the fourth value in <<< >>>, after a 0 for shared memory.

  - name: Copies each chunk in its own stream
    points: 2
    needs: Doubles every element
    calls:
      cudaMemcpyAsync:
        - {direction: HostToDevice, count: 4, streams: 4}
        - {direction: DeviceToHost, count: 4, streams: 4}
    hint: Without its last argument, cudaMemcpyAsync uses the default stream, which waits for all the others.

  - name: Queues every chunk before it waits
    points: 2
    needs: Launches each chunk in its own stream
    launch: {kernel: twice, queued: 4..}
    hint: A wait inside the first loop makes the chunks run one after another.

  - name: Destroys its streams
    points: 1
    needs: Launches each chunk in its own stream
    calls: {cudaStreamDestroy: 4..}
    hint: Each cudaStreamCreate needs a cudaStreamDestroy.
