# What a project's build gets when it calls nvcc, the host's compiler or its linker. It goes by the name that it
# was called by. compile/project_build.c puts a first line above this, and these settings:
#
#   root                     the compile's private folder
#   nvcc, cc, cxx            the real tools
#   nvcc_flags, host_flags   quoted words to add
#   program_name             the last part of the program's path, if that is known
#   placeholder              while the instructor's part is built: the word in the files that stand for the student's
#   pruner                   warpgrade, if headers may be pruned; see compile/prune.h
#   link_tag                 in hexadecimal, how every build id starts
#
# shellcheck shell=sh disable=SC2154

# It does not return. An object that needs a student's file cannot be made yet. One that holds the placeholder's word lets the build go
# on to the rest, and is then thrown away with all that it went into.
run_compiler() {
    [ "$placeholder" ] || exec "$@"
    said=$("$@" 2>&1 >&3) && { [ -z "$said" ] || printf '%s\n' "$said" >&2; exit 0; }
    printf '%s\n' "$said" >&2
    output='' before=''
    for word; do
        [ "$before" = -o ] && output=$word
        before=$word
    done
    case "$output $said" in
    *.o\ *"$placeholder"*) ;;
    *) exit 1 ;;
    esac
    echo "__attribute__((weak)) char unfinished[] = \"$placeholder\";" | "$cc" -fPIC -x c -c - -o "$output"
    exit
} 3>&1

as_nvcc() {
    skip='' is_old_dialect=''
    for word; do
        shift
        [ "$skip" ] && skip='' && continue
        case ${word%%=*} in
        -arch | --gpu-architecture | -code | --gpu-code | -gencode | --generate-code | -ccbin | --compiler-bindir | \
            -compress-mode | --compress-mode)
            [ "$word" = "${word%%=*}" ] && skip=yes
            ;;
        -G | --device-debug | -dlto | --dlink-time-opt) ;;
        *)
            case $word in
            *-compress-all) word=${word%-all}=false ;;
            *c++1[14]) is_old_dialect=yes ;;
            esac
            set -- "$@" "$word"
            ;;
        esac
    done
    eval "set -- \"\$@\" $nvcc_flags"
    export WARPGRADE_IN_NVCC=yes
    if [ "$is_old_dialect" ]; then
        # CUDA 13's Thrust and CUB refuse the dialects that older courses ask for.
        { said=$(run_compiler "$nvcc" "$@" 2>&1 >&3); } 3>&1
        status=$?
        case $status$said in
        0*) ;;
        *"requires at least C++"*17*) run_compiler "$nvcc" "$@" -std=c++17 ;;
        esac
        [ -z "$said" ] || printf '%s\n' "$said" >&2
        exit "$status"
    fi
    run_compiler "$nvcc" "$@"
}

# The host's compiler as one of nvcc's steps, whose last word names the output. Code for the device linker, and
# extended lambdas, may use declarations without naming them.
run_for_nvcc() {
    side=''
    case " $* " in
    *" -D__CUDACC_RDC__"* | *" -D__CUDACC_EXTENDED_LAMBDA__"*) ;;
    *" -E "*".cpp1.ii ") side=device ;;
    *" -E "*".cpp4.ii ") side=host ;;
    esac
    for output; do :; done
    eval "set -- \"\$@\" $host_flags"
    if [ -z "$pruner" ] || [ -z "$side" ]; then exec "$@"; fi
    "$@" && exec "$pruner" --prune "$output" "$side"
    exit
}

as_host_compiler() {
    [ "$WARPGRADE_IN_NVCC" ] && run_for_nvcc "$@"
    eval "set -- \"\$@\" $host_flags"
    run_compiler "$@"
}

# Each link leaves a folder in links/, named by the build id of what it made. There `words` has its working folder
# and then its arguments, a line each, and objects.a its objects, since some are temporary.
as_linker() {
    words=$(for word; do
        case $word in
        @*) xargs printf '%s\n' <"${word#@}" ;;
        -fuse-ld=* | -fno-lto | -flto*) ;;
        *) printf '%s\n' "$word" ;;
        esac
    done)
    set -f
    IFS='
'
    output='' before='' is_partial='' start_file=''
    set --
    for word in $words; do
        case $before:$word in
        -o:*) output=$word ;;
        *:-r) is_partial=yes ;;
        *:/*/crt*.o | *:/*/?crt1.o) start_file=$word ;;
        *.o | *.obj) set -- "$@" "$word" ;;
        esac
        before=$word
    done
    linker=$(unset COMPILER_PATH && "$cc" -print-prog-name=ld)
    # shellcheck disable=SC2086
    if [ "$is_partial" ] || [ -z "$start_file" ]; then exec "$linker" $words; fi
    id=$(od -An -N8 -tx8 /dev/urandom)
    record=$root/links/${id# }
    mkdir -p "$record" && printf '%s\n' "$PWD" "$words" >"$record/words" && ar qc "$record/objects.a" "$@" || exit
    # warpgrade links the program itself afterwards, so until then any file with the id will do.
    [ "${output##*/}" = "$program_name" ] && words=$(printf '%s\n' -shared -o "$output" "$start_file")
    # shellcheck disable=SC2086
    exec "$linker" $words "--build-id=0x$link_tag${id# }"
}

case ${0##*/} in
nvcc) as_nvcc "$@" ;;
collect2 | ld) as_linker "$@" ;;
*++) as_host_compiler "$cxx" "$@" ;;
*) as_host_compiler "$cc" "$@" ;;
esac
