# shellcheck shell=bash
# Shows that a flag has its effect, by running one command without it and with it. A unit test of the flag table
# requires such a line for each flag that does anything.
#
#   adds FLAGS REGEX COMMAND...      only the run with FLAGS has a line that matches
#   removes FLAGS REGEX COMMAND...   only the run without them has one, and the run with them succeeds
#
# Each run is in a fresh copy of the current folder. Its output ends with "status N", and "file NAME" for each file.

runs=$PWD/../runs
mkdir "$runs"

# Many lines share the run without the flag, so results are kept.
observe() {
  local folder status=0
  folder=$runs/$(md5sum <<<"$*" | cut -c-32)
  if [[ ! -d $folder ]]; then
    rm -f output.txt
    cp -r . "$folder"
    (cd "$folder" && "$@") >"$folder.txt" 2>&1 || status=$?
    { echo "status $status" && find "$folder" -mindepth 1 -printf 'file %P\n'; } >>"$folder.txt"
  fi
  cp "$folder.txt" output.txt
}

observe_with() {
  local flags
  read -ra flags <<<"$1"
  observe "${@:2}" "${flags[@]}"
}

adds() {
  observe "${@:3}"
  never_said "$2"
  observe_with "$1" "${@:3}"
  said "$2"
}

removes() {
  observe "${@:3}"
  said "$2"
  observe_with "$1" "${@:3}"
  never_said "$2"
  said '^status 0$'
}

run() { accc "$@" && ./a.out; }
assembly() { accc -S -o - "$@"; }
macros() { accc -dM -E -x c /dev/null "$@"; }
