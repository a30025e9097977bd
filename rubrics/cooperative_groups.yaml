version: 1
title: Groups smaller than a warp
order: 57
topic: Libraries and the runtime
build: {provided: harness.h}
run: {harness: cooperative_groups.cu, args: 384 -999 999}
hints:
  - Three steps, at distances 4, 2 and 1, give every member of a team the smallest of its values.
  - Keep the thread's own element in one variable, and the smallest so far in another.
checks:
  - name: Subtracts the smallest of each run
    points: 4
    buffer: &values {kernel: subtractLeast, arg: values, type: int}
    hint: Every member needs the result. After shfl_down only rank 0 has it.

  - name: Works when the last warp is not full
    points: 1
    needs: Subtracts the smallest of each run
    matrix: &lengths {args: [8 2000000000 2147483647 32, 216 -999 999, 70008 -2000000000 -1999999000 1024]}
    buffer: *values
    hint: A team is either wholly inside the array or wholly outside it.

  - name: Teams exchange their values
    points: 2
    needs: Subtracts the smallest of each run
    metrics: {kernel: subtractLeast, assert: [shuffles > 0, global_loads <= 12, block_share <= 0.75]}
    hint: Each thread loads one element. The rest happens in registers.

  - name: Uses cooperative groups
    points: 1
    needs: Teams exchange their values
    source:
      require: {pattern: '\btiled_partition\b', message: Form the teams with cg::tiled_partition.}
      forbid: {pattern: '\b__shfl\w*', message: The team's own shuffles need no mask.}

  - name: Has no races or memory errors
    points: 2
    needs: Subtracts the smallest of each run
    matrix: *lengths
    clean: true
    hint: The last block has teams to spare.
