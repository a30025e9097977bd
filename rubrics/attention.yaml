version: 1
title: Attention in one pass
order: 55
topic: Neural networks
build: {provided: harness.h}
run: {harness: attention.cu, args: 50 -1 1 -1 1}
hints:
  - Each lane multiplies its column of the query and the key. Five __shfl_xor_sync steps give all lanes the sum.
  - Start with m at -INFINITY and s and o at 0. exp(-INFINITY) is 0, so the first key needs no special case.
checks:
  - name: Averages the values by their scores
    points: 4
    buffer: &out {kernel: attend, arg: out, type: float, width: 32, tolerance: 2e-3, unwritten: -999}
    hint: When the largest score grows, both the sum and the numerator shrink by the same factor.

  - name: Works for any scores, and any number of keys
    points: 2
    needs: Averages the values by their scores
    matrix: {args: [1 -1 1 -1 1, 1 9000 9001 -9001 -9000, 37 2 3 2 3, 37 -3 -2 2 3, 45 -3 3 -20 20, 1100 -1 1 -1 1, 4200 1 1.001 0 0.01 0.42]}
    buffer: *out
    hint: exp(200) overflows a float and exp(-200) is 0. Only differences from the largest score are safe.

  - name: Loads each key and value once
    points: 3
    needs: Averages the values by their scores
    matrix: {n: [50, 4200]}
    run: {args: ["{n}", -1, 1, -1, 1]}
    metrics: {kernel: attend, assert: [global_loads <= 6 * (2 * n + 40), sectors_per_load <= 4]}
    hint: One loop over the keys is enough, with the query in a register.

  - name: Has no races or memory errors
    points: 1
    needs: Averages the values by their scores
    clean: true
    hint: Each lane stores one element of its block's row.
