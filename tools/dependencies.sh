#!/bin/sh
# usage: tools/dependencies.sh check|install SET...
#        tools/dependencies.sh python
# `check` says what is missing for the sets build, pytest and cmocka. `install` gets it, from apt on Debian and Ubuntu,
# and Python's packages from pip into VENV. `python` prints PYTHON or, if only VENV has those packages, VENV's Python.
# The Makefile sets the variables.
set -eu
action=$1
shift

# need WHAT PACKAGES COMMAND...: notes WHAT and its Debian packages as missing if the command fails
need() {
    what=$1 package=$2
    shift 2
    "$@" > /dev/null 2>&1 || { missing="$missing\n  $what"; packages="$packages${package:+ $package}"; }
}

# links HEADERS FUNCTION FLAGS
links() {
    { printf '#include <%s>\n' $1; echo "int main(void) { void *volatile used = (void *)$2; return !used; }"; } |
        $CC -w -x c - -x none -o /dev/null $3 $FLAGS
}

# has_modules PYTHON MODULE...
has_modules() {
    python=$1
    shift
    $python -c 'import importlib.util as util, sys
sys.exit(sys.version_info < (3, 10) or not all(map(util.find_spec, sys.argv[1:])))' "$@" 2> /dev/null
}

equipped_python() {
    for candidate in "$PYTHON" "$VENV/bin/python"; do
        has_modules "$candidate" pytest numpy h5py matplotlib && echo "$candidate" && return
    done
}

survey_build() {
    need "a C compiler ($CC)" build-essential $CC --version
    need "MPI (or give CC=mpicc, or MPI_CFLAGS and MPI_LIBS)" "libopenmpi-dev openmpi-bin" \
        links mpi.h MPI_Iallreduce "$MPI_FLAGS"
    case $HDF5 in *openmpi | *mpich) hdf5=lib$HDF5-dev ;; *) hdf5=libhdf5-dev ;; esac
    need "HDF5 1.10 or later (or give HDF5_CFLAGS and HDF5_LIBS)" "$hdf5" \
        links hdf5.h H5Fstart_swmr_write "$HDF5_FLAGS $MPI_FLAGS"
    need "zlib (or give ZLIB_CFLAGS and ZLIB_LIBS)" zlib1g-dev links zlib.h gzopen "$ZLIB_FLAGS"
    [ -z "$missing" ] || need "pkg-config, to find the libraries" pkg-config pkg-config --version
}

survey_cmocka() {
    need "cmocka (or give CMOCKA_CFLAGS and CMOCKA_LIBS)" libcmocka-dev \
        links "setjmp.h stdarg.h stddef.h stdint.h cmocka.h" _cmocka_run_group_tests "$CMOCKA_FLAGS"
}

survey_pytest() {
    need "$MPIRUN (or give MPIRUN)" openmpi-bin command -v "${MPIRUN%% *}"
    equipped_python > /dev/null && return
    need "Python 3.10 or later as $PYTHON (or give PYTHON)" python3-venv has_modules "$PYTHON"
    if [ "$action" = check ]; then
        need "pytest, numpy and h5py for $PYTHON (pip install -r requirements-test.txt)" "" \
            has_modules "$PYTHON" pytest numpy h5py
    elif has_modules "$PYTHON"; then
        wants_venv=yes
        need "the venv module of $PYTHON" "$($PYTHON -c 'import sys; print("python3.%d-venv" % sys.version_info[1])')" \
            has_modules "$PYTHON" ensurepip
    fi
}

survey() {
    missing='' packages='' wants_venv=''
    for set; do "survey_$set"; done
}

if [ "$action" = python ]; then
    equipped_python || echo "$PYTHON"
    exit
fi

survey "$@"
if [ -n "$packages" ] && [ "$action" = install ] && command -v apt-get > /dev/null; then
    echo "Installing with apt-get:$packages"
    [ "$(id -u)" = 0 ] && as_root='' || as_root=sudo
    $as_root apt-get update -q
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $packages
    # The libraries are left to the next make, which knows their flags.
    case "$*" in *pytest*) survey pytest ;; *) survey ;; esac
fi
if [ -n "$missing" ]; then
    printf 'mdrun needs these, which are missing:%b\n' "$missing" >&2
    [ -z "$packages" ] || echo "On Debian and Ubuntu they are in the packages$packages." >&2
    [ "$action" = install ] || echo "'make dependencies' installs what it can." >&2
    exit 1
fi
if [ -n "$wants_venv" ]; then
    echo "Installing with pip into $VENV:" $(grep -v '^#' requirements-test.txt)
    $PYTHON -m venv --clear "$VENV"
    "$VENV/bin/python" -m pip install --quiet --disable-pip-version-check --prefer-binary -r requirements-test.txt
fi
