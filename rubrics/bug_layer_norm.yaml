version: 1
title: Find the bug in a layer norm
order: 54
topic: Neural networks
build: {provided: harness.h}
run: {harness: bug_layer_norm.cu, args: 320 -5 9}
hints:
  - Near 3000 a square is about 9,000,000, where floats lie 1 apart. How large is the variance in main?
  - Find the mean first. Then subtract it from each element before you square.
checks:
  - name: Normalizes numbers near 0
    points: 0
    matrix: {args: [1 -5 9, 7 -5 9, 45 -5 9, 64 0 0.01, 320 -5 9, 13001 -5 9]}
    buffer: {kernel: layerNorm, arg: out, type: float, tolerance: 1e-4, unwritten: -999}
    hint: This worked before. The variance divides by the number of columns.

  - name: The lanes share each row
    points: 0
    metrics: {kernel: layerNorm, assert: [global_loads <= 12 * 10 * 6, thread_share <= 0.02]}
    hint: Each lane takes every 32nd element, and the warp adds up their sums.

  - name: Has no races or memory errors
    points: 0
    run: {args: 45 -5 9}
    clean: true
    hint: All 32 lanes take part in each shuffle.

  - name: Normalizes numbers far from 0
    points: 7
    matrix: {args: [100 100 100.2, 100 900 901, 100 3000 3004, 321 -5004 -5000]}
    buffer: {kernel: layerNorm, arg: out, type: float, tolerance: 0.005, unwritten: -999}
    hint: The mean of the squares and the square of the mean agree in nearly all of their digits.

  - name: Uses floats alone
    points: 3
    needs: Normalizes numbers far from 0
    source:
      function: layerNorm
      forbid: {pattern: '\bdouble\b', message: Most GPUs are slow at doubles.}
    hint: A second pass over the row needs no more digits.
