version: 1
title: Check a kernel against cuBLAS
order: 64
topic: Fast matrix products
build: {provided: harness.h, libs: cublas}
run: {harness: cublas_check.cu, args: 24 24 24}
hints:
  - To cuBLAS, our B is a matrix of n x k whose columns lie n apart, and our A one of k x m.
  - Ask for a result of n rows and m columns, from B and then A, with alpha at 1 and beta at 0.
checks:
  - name: Multiplies square matrices
    points: 3
    buffer: &c {result: c, type: float, tolerance: 0.01, unwritten: -999}
    hint: With A first, cuBLAS computes our B * A.

  - name: Works for any shape
    points: 3
    needs: Multiplies square matrices
    matrix: {args: [1 1 1, 1 6 4, 5 1 7, 6 4 1, 21 37 35, 35 5 18]}
    buffer: *c
    hint: Each stride is the length of that matrix's rows, as we store them.

  - name: Leaves the work to cuBLAS
    points: 2
    needs: Multiplies square matrices
    source:
      function: reference
      require: {pattern: '\bcublasSgemm', message: Call cublasSgemm.}
      forbid:
        - {pattern: '<<<', message: A check is only worth something if it shares no code with what it checks.}
        - {pattern: '\bcublasCreate', message: Use the handle that you are given. A new one takes time and memory.}

  - name: Keeps the matrices on the device
    points: 1
    needs: Multiplies square matrices
    calls: {forbid: [{name: cudaMemcpy*, direction: DeviceToHost}]}
    hint: cuBLAS takes pointers to device memory, so nothing needs a copy.

  - name: Has no memory errors
    points: 1
    needs: Multiplies square matrices
    matrix: {args: [21 37 35, 35 5 18]}
    clean: true
    hint: A stride that is too long takes cuBLAS past the end of its matrix.
