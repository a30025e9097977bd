version: 1
title: Ask the GPU what it is
order: 17
topic: The device and its errors
hints:
  - Declare a cudaDeviceProp, and pass its address to cudaGetDeviceProperties.
  - No member counts an SM's warps. It follows from the SM's threads and the size of a warp.
checks:
  - name: Names the GPU and its generation
    points: 4
    matrix: &gpus {profile: [l40s, t4, p100, v100, a100, rtx3060, h100, b100]}
    output: {from: host, same_as: solution, ignore: '^\s*(SMs|warps per SM|threads on).*', extra: ignore}
    hint: The numbers in the task are an L40S's. Print the ones that the GPU gives you.

  - name: Counts its SMs and their warps
    points: 4
    matrix: *gpus
    output: {from: host, same_as: solution, ignore: '^\s*(name|compute capability|threads on).*', extra: ignore}
    hint: Both numbers differ between GPUs. The warps follow from maxThreadsPerMultiProcessor.

  - name: Counts the threads that it can hold
    points: 2
    matrix: *gpus
    output: {from: host, same_as: solution, ignore: '^\s*(name|compute capability|SMs|warps per SM).*', extra: ignore}
    hint: Every SM can be full at the same time.
