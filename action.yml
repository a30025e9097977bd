name: warpgrade
description: Grade the CUDA exercises that a pull request changed. It needs no GPU.

inputs:
  base:
    description: The commit to compare with, which also supplies the rubrics. Check out with fetch-depth 0.
    default: ${{ github.event.pull_request.base.sha }}
  course:
    description: A course folder to use in place of the base's rubrics or the bundled course.
    default: ""
  device:
    description: auto, gpu or cpu.
    default: auto
  junit:
    description: Where to write a JUnit report as well.
    default: ""

runs:
  using: composite
  steps:
    - id: key
      name: Name this build
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sum=$(find Makefile mk grader scripts -type f -print0 | sort -z | xargs -0 cat /etc/os-release | sha256sum)
        echo "key=warpgrade-$(uname -m)-${sum%% *}" >> "$GITHUB_OUTPUT"

    - id: cache
      name: Restore the toolkit and the build
      uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        path: ${{ runner.temp }}/warpgrade
        key: ${{ steps.key.outputs.key }}

    - name: Install a toolkit and build warpgrade
      shell: bash
      run: |
        home=$RUNNER_TEMP/warpgrade
        if [[ ! -x $home/build/warpgrade ]]; then
          mkdir -p "$home"
          cp -R "$GITHUB_ACTION_PATH"/{Makefile,mk,grader,scripts} "$home"
        fi
        "$home/scripts/setup" build
        if [[ ! -x $home/build/warpgrade ]]; then
          make -s -C "$home" -j"$(nproc)" CFLAGS=-O2
        fi
        # The bundled course is not in the key, so it is never taken from the cache.
        rm -rf "${home:?}"/{solutions,rubrics}
        if [[ -d $GITHUB_ACTION_PATH/rubrics ]]; then
          cp -R "$GITHUB_ACTION_PATH"/{solutions,rubrics} "$home"
        fi

    # Before grading, so that a failed grade saves it too, and no student's program has run yet.
    - name: Save the toolkit and the build
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        path: ${{ runner.temp }}/warpgrade
        key: ${{ steps.key.outputs.key }}

    - name: Grade
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha }}
        EVENT_HEAD: ${{ github.event.pull_request.head.sha }}
        COURSE: ${{ inputs.course }}
        DEVICE: ${{ inputs.device }}
        JUNIT: ${{ inputs.junit }}
      run: |
        # The event's base can be older than the one that GitHub merged the change into.
        if [[ $BASE == "$EVENT_BASE" && $(git log -1 --format=%P) == *" $EVENT_HEAD" ]]; then
          BASE=$(git rev-parse 'HEAD^1')
        fi
        flags=(--base "$BASE" --device "$DEVICE" --format github)
        [[ -z $COURSE ]] || flags+=(--course "$COURSE")
        [[ -z $JUNIT ]] || flags+=(--report "junit=$JUNIT")
        "$RUNNER_TEMP/warpgrade/build/warpgrade" ci "${flags[@]}"
