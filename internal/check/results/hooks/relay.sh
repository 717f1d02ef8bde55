#!/bin/sh
# Ralph puts this on a check's PATH as `go` and as `node`, to hear of each
# test's result. Whatever runs no tests goes straight to the real program.
program=${0##*/}
own=":${0%/*}:"
rest=":$PATH:"
while [ "${rest#*"$own"}" != "$rest" ]; do
  rest="${rest%%"$own"*}:${rest#*"$own"}"
done
rest=${rest#:}
PATH=${rest%:}

if [ -d "$RALPH_RESULTS/out" ] && [ -z "$RALPH_RESULTS_NESTED$PYTEST_CURRENT_TEST" ]; then
  case "$program $* " in
  "go test "* | "go -C"*" test "*)
    if [ -x "$RALPH_RESULTS_SELF" ]; then exec "$RALPH_RESULTS_SELF" --relay-go-test "$@"; fi
    ;;
  node*" --test "*)
    exec node -- "$RALPH_RESULTS/preload.cjs" "$@"
    ;;
  node*)
    case $NODE_OPTIONS in
    *preload.cjs*) ;;
    *) exec node --require "$RALPH_RESULTS/preload.cjs" "$@" ;; # a script has set its own options
    esac
    ;;
  esac
fi
exec "$program" "$@"
