version: 1
title: How full can an SM get?
order: 19
topic: The device and its errors
hints:
  - Count in warps. How many does one block take, and how many does an SM hold?
  - Work out how many blocks each limit allows, and take the smaller number.
checks:
  - name: Fills an SM with large blocks
    points: 4
    run: {args: 128 256 640 1024}
    matrix: &two_gpus {profile: [l40s, t4]}
    output: &lines {from: host, same_as: solution, extra: ignore}
    hint: Only whole blocks fit, and the limits come from cudaGetDeviceProperties.

  - name: Counts a partial warp as a whole one
    points: 2
    needs: Fills an SM with large blocks
    run: {args: 65 100 161 500}
    matrix: *two_gpus
    output: *lines
    hint: A block of 100 threads takes the room of 128.

  - name: Keeps to the limit on blocks
    points: 2
    needs: Fills an SM with large blocks
    run: {args: 32 64}
    matrix: *two_gpus
    output: *lines
    hint: Small blocks reach maxBlocksPerMultiProcessor before they fill the SM.

  - name: Is right on every GPU
    points: 2
    needs: [Counts a partial warp as a whole one, Keeps to the limit on blocks]
    run: {args: 1 32 33 64 65 96 100 128 256 513 768 1000 1024}
    matrix: {profile: [p100, v100, t4, a100, rtx3060, l40s, h100, h200, b100]}
    output: *lines
    hint: Build no GPU's limits into the program.
