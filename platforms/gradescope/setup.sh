#!/usr/bin/env bash
# Gradescope runs this once, to build the image.
set -euo pipefail
source=/autograder/source
home=/autograder/warpgrade

mkdir -p "$home"
tar -xzf "$source/warpgrade.tar.gz" -C "$home"
# In a container without Landlock, submissions run as another user, who must reach the toolkit and nothing else.
export CUDA_HOME=/opt/warpgrade-toolkit
"$home/scripts/setup" toolkit "$CUDA_HOME"
"$home/scripts/setup" build
if grep -rqsw cmake "$source/course/rubrics" --include='*.yaml' --include='*.yml'; then
    "$home/scripts/setup" packages cmake
fi
make -s -C "$home" CFLAGS=-O2
chmod 700 "$source" "$home"

# A course that cannot be graded here fails now, rather than on a student's upload. It also warms the cache.
export XDG_CACHE_HOME=/autograder/cache
mapfile -t exercises <"$source/exercises.txt"
"$home/build/warpgrade" doctor --course "$source/course"
for name in "${exercises[@]}"; do
    for solution in "$source/course/solutions/$name.cu" "$source/course/solutions/$name"; do
        if [[ -e $solution ]]; then
            "$home/build/warpgrade" check --course "$source/course" --exercise "$name" --jobs 1 "$solution"
        fi
    done
done
