#!/bin/sh
# run.sh BUILD PARSER SECONDS: fuzzes one parser in BUILD/PARSER/, starting from the project's own samples.
set -eu
tests=$(cd "$(dirname "$0")/.." && pwd)
data=$tests/cases/data
mkdir -p "$1/$2/corpus"
cp "$tests"/fuzz/sample.eam "$1"
cd "$1/$2"

# files ROW FILE...: seeds for one of the parser's rows in fuzzer.c. lines ROW: likewise, one for each line of its input.
files() {
    row=$1 && shift
    for file; do { printf %s "$row" && cat "$file"; } > "corpus/$row-${file##*/}"; done
}
lines() { sed "s/^/$1/" | split -l 1 - "corpus/$1-"; }

case $2 in
script) cp --backup=numbered "$tests"/cases/*/*.in corpus ;;
formula) for row in 0 1; do
    sed -nE 's/^variable +\w+ +(equal|atom|vector) +//p' "$tests"/cases/*/*.in | tr -d '"' | lines $row; done ;;
data)
    files 0 "$data"/*.data
    files 1 "$tests"/fuzz/properties.data ;;
table) cp "$data"/*.table corpus ;;
dump)
    ln -sf input input.bin
    files 0 "$tests"/fuzz/sample.dump
    files 1 "$tests"/fuzz/sample.bin ;;
potential)
    files 0 "$tests"/fuzz/sample.eam "$data"/big.eam
    files 1 "$tests"/fuzz/sample.eam.alloy
    files 2 "$tests"/fuzz/sample.eam.fs "$data"/two.eam.fs
    files 3 "$data"/alloy.sw
    files 4 "$data"/alloy.tersoff
    files 5 "$data"/alloy.tersoff.zbl ;;
molecule) for row in 0 1 2; do files $row "$data"/*.mol; done ;;
bonds) for row in 0 1 2; do files $row "$tests"/fuzz/sample.data; done ;;
lepton) for row in 0 1 2; do
    sed -nE 's/v_\w+/v_k/g; s/^\w+_coeff[^"]*"([^"]*)".*/\1/p' "$tests"/cases/soft/lepton*.in | lines $row; done ;;
esac
# A header may ask for any amount of memory. mdrun then gets none, and must say so.
MDRUN_FUZZ=$2 ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=256 exec ../tests/fuzz/fuzzer \
    -max_total_time="$3" -max_len=4096 -timeout=120 -malloc_limit_mb=100000000 -print_final_stats=1 corpus
