# What a project's build gets when it calls nvcc, the host's compiler or its linker. It goes by the name that it
# was called by. compile/project_build.c puts a first line above this, and these settings:
#
#   root                     the compile's private folder
#   nvcc, cc, cxx            the real tools
#   nvcc_flags, host_flags   quoted words to add
#   program_name             the last part of the program's path, if that is known
#   placeholder              while the instructor's part is built: the word in the files that stand for the student's
#   link_tag                 in hexadecimal, how every build id starts
#
# shellcheck shell=sh disable=SC2154

# An object that needs a student's file cannot be made yet. One that holds the placeholder's word lets the build go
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
} 3>&1

as_nvcc() {
    skip=''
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
            case $word in *-compress-all) word=${word%-all}=false ;; esac
            set -- "$@" "$word"
            ;;
        esac
    done
    eval "set -- \"\$@\" $nvcc_flags"
    export WARPGRADE_IN_NVCC=yes
    run_compiler "$nvcc" "$@"
}

as_host_compiler() {
    eval "set -- \"\$@\" $host_flags"
    [ "$WARPGRADE_IN_NVCC" ] && exec "$@"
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
    [ -z "$is_partial" ] && [ "$start_file" ] || exec "$linker" $words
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
