version: 1
title: Let Thrust write the kernels
order: 58
topic: Libraries and the runtime
build: {provided: harness.h}
run: {harness: thrust_unique.cu, args: 1000 -400 400}
hints:
  - thrust::unique only drops a value that equals the one just before it.
  - It returns a pointer to the end of what it kept. Subtract the start from that.
checks:
  - name: Leaves the different values in order
    points: 5
    matrix: &inputs {args: [1000 -400 400, 3001 -2000000000 2000000000, 300 2147483000 2147483647]}
    buffer: {result: values, type: int}
    hint: Sort first, so that equal values stand together.

  - name: Returns how many there are
    points: 3
    needs: Leaves the different values in order
    matrix: {args: [1 5 9, 40 7 7, 1000 -400 400]}
    output: {from: harness, same_as: solution}
    hint: The count is the distance from the array's start to the end that thrust::unique returns.

  - name: Leaves the kernels to Thrust
    points: 1
    needs: Leaves the different values in order
    source:
      require: {pattern: '\bthrust\b', message: Call Thrust's algorithms.}
      forbid: {pattern: '\b__global__\b|\bthrust::seq\b', message: Thrust's parallel algorithms need no kernel of yours.}

  - name: Keeps the numbers on the device
    points: 1
    needs: Leaves the different values in order
    source:
      function: distinctValues
      forbid:
        pattern: '\bthrust::(host|host_vector)\b|\bstd::(unique|sort|set|vector)\b'
        message: Give each algorithm thrust::device, and the device's own array.
