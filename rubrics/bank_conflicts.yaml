version: 1
title: Thirty-two banks
order: 37
topic: Speed
build: {provided: harness.h}
run: {harness: bank_conflicts.cu, args: [3]}
hints:
  - tile[t][column] is word 32 * t + column. Which bank is that, for each t?
  - If each row of the tile were one word longer, where would a column's words fall?
checks:
  - name: Sums each row
    points: 0
    buffer: {kernel: rowSums, arg: sums, type: int, unwritten: -999}
    hint: Change where the elements lie in the tile, or the order in which they are read, but add the same ones.

  - name: Loads a tile with coalesced reads
    points: 0
    metrics: {kernel: rowSums, assert: [sectors_per_load <= 4, shared_stores > 0, shared_loads > 0, thread_share <= 2.0 / 96]}
    hint: Keep the copy into shared memory, with a warp reading along a row, and a thread for each sum.

  - name: Has at most half of the conflicts
    points: 3
    metrics: {kernel: rowSums, assert: bank_conflicts <= 3 * 32 * 31 / 2}
    hint: The lanes read words that lie 32 apart, so all of them are in one bank.

  - name: Has no bank conflicts
    points: 4
    needs: Has at most half of the conflicts
    metrics: {kernel: rowSums, assert: bank_conflicts == 0}
    hint: Words that lie an odd distance apart go through all 32 banks.

  - name: Has no races or memory errors
    points: 2
    needs: Has at most half of the conflicts
    clean: true
    hint: Keep the barrier. Even the lanes of one warp need not run in step.

  - name: Is nearly as fast as the solution
    points: 1
    needs: [Has no bank conflicts, Has no races or memory errors]
    run: {args: [2048]}
    speed: {full: 5, zero: 10, by: estimate}
    hint: Each thread reads its row of the tile once, and adds it up in a variable.
