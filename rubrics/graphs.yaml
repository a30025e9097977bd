version: 1
title: Record launches once, and replay them
order: 61
topic: Libraries and the runtime
build: {provided: harness.h}
run: {harness: graphs.cu, args: 300 5}
hints:
  - Give both launches your stream, as the fourth value in <<< >>>. A launch in another stream is not recorded.
  - Capturing runs nothing, so the graph must be launched for the first round too.
checks:
  - name: Spreads the heat
    points: 0
    matrix: {args: [300 5, 1 1, 1024 12, 300 2 0]}
    buffer: {result: heat, type: int}
    hint: Each round is two launches, and ends with the result in heat.

  - name: Has no races, missing waits or memory errors
    points: 0
    clean: true
    hint: Both launches of a round belong in one stream, and diffuse must wait for it.

  - name: Captures one round, and replays it
    points: 6
    calls: {cudaStreamBeginCapture: 1, cudaGraphInstantiate*: 1, cudaGraphLaunch: 5}
    hint: Capture and instantiate before the loop. Only cudaGraphLaunch belongs inside it.

  - name: The graph does all of the work
    points: 2
    needs: Captures one round, and replays it
    launch: {kernel: spread, count: 10, assert: stream != 0}
    hint: Launch spread only while the stream is being captured.

  - name: Destroys what it made
    points: 2
    needs: Captures one round, and replays it
    calls: {cudaGraphExecDestroy: 1, cudaGraphDestroy: 1, cudaStreamDestroy: 1..}
    hint: The graph, its instance and the stream each have a call that destroys them.
