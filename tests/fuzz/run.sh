#!/bin/sh
# run.sh BUILD PARSER SECONDS: fuzzes one parser in BUILD/PARSER/, starting from the project's own samples.
set -eu
tests=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1/$2/corpus"
cd "$1/$2"
case $2 in
script) cp --backup=numbered "$tests"/cases/*/*.in corpus ;;
formula) sed -nE 's/^variable +\w+ +(equal|atom|vector) +//p' "$tests"/cases/*/*.in | tr -d '"' | split -l 1 - corpus/seed ;;
data) cp "$tests"/cases/data/*.data corpus ;;
table) cp "$tests"/cases/data/*.table corpus ;;
dump) cp "$tests"/fuzz/sample.dump corpus ;;
esac
MDRUN_FUZZ=$2 ASAN_OPTIONS=allocator_may_return_null=1 exec ../tests/fuzz/fuzzer -max_total_time="$3" -max_len=4096 \
    -timeout=120 corpus
