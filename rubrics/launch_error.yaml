version: 1
title: Notice a refused launch
order: 18
topic: The device and its errors
run: {exit: any}
hints:
  - cudaGetLastError() returns a cudaError_t, which is cudaSuccess when all is well.
  - It also clears the error, so a second call says cudaSuccess. Keep the first answer in a variable.
checks:
  - name: Tries the launch of 2048 threads
    points: 0
    launch: {kernel: greet, block: 2048, error: true}
    hint: Leave the launch as it is, and ask the runtime what became of it.

  - name: Reports the refusal
    points: 3
    matrix: {args: [2048, 1025, 0]}
    output:
      from: host
      match: '^launch refused: cudaErrorInvalid(Value|Configuration)$'
      count: 1
      forbid: accepted
    hint: cudaDeviceSynchronize() does not report a refused launch. cudaGetLastError() does.

  - name: Returns 1 after a refusal
    points: 2
    needs: Reports the refusal
    exit: 1
    hint: A script that runs your program can only tell that it failed from its exit status.

  - name: Reports only what was refused
    points: 0
    run: {args: [1024], exit: 0}
    output: {from: host, forbid: refused}
    hint: 1024 threads are within the limit, so that launch is no error, and main returns 0.

  - name: Asks the runtime
    points: 1
    needs: Reports the refusal
    run: {args: [1024], exit: 0}
    calls: {cudaGetLastError|cudaPeekAtLastError: true}
    hint: Launches are refused for many reasons, and only the runtime knows them all.

  - name: Goes by the runtime's answer
    points: 1
    needs: Asks the runtime
    run: {args: [2048], kernel: greet, block: 32}
    output: {from: host, lines: launch accepted, extra: ignore}
    hint: Here the grader shrank the block to 32 threads. Let the runtime's error decide, not the argument.

  - name: Takes the error's name from the runtime
    points: 1
    needs: Asks the runtime
    source: {require: {pattern: '\bcudaGetErrorName\b', message: Print the name that cudaGetErrorName gives.}}
    hint: Toolkits differ in what they call this error.

  - name: Lets a legal launch run
    points: 2
    needs: Reports the refusal
    run: {args: [1024], exit: 0}
    output: {lines: [hello from a block of 1024 threads, launch accepted], order: exact}
    hint: Wait for the kernel before you print "launch accepted".
