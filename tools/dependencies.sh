#!/bin/sh
# usage: tools/dependencies.sh check|install SET...
# Says what is missing for the sets build, pytest and cmocka; with `install`, gets it from apt on Debian and Ubuntu.
# CC, HDF5 and PYTHON are as in the Makefile.
set -eu
action=$1
shift

# need WHAT PACKAGE COMMAND...: notes WHAT and its Debian package as missing if the command fails
need() {
    what=$1 package=$2
    shift 2
    "$@" > /dev/null 2>&1 || { missing="$missing\n  $what"; packages="$packages $package"; }
}

has_module() {
    "${PYTHON:-python3}" -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$1'))"
}

survey() {
    missing='' packages=''
    for set; do
        case $set in
        build)
            need "a C compiler" build-essential ${CC:-cc} --version
            need "pkg-config" pkg-config pkg-config --version
            need "Open MPI's headers (pkg-config: ompi-c)" libopenmpi-dev pkg-config --exists ompi-c
            need "mpirun" openmpi-bin command -v mpirun
            case ${HDF5:=hdf5} in *openmpi) hdf5=libhdf5-openmpi-dev ;; *) hdf5=libhdf5-dev ;; esac
            need "HDF5 1.10 or later (pkg-config: $HDF5)" $hdf5 pkg-config --atleast-version=1.10 "$HDF5"
            need "zlib (pkg-config: zlib)" zlib1g-dev pkg-config --exists zlib
            ;;
        pytest)
            for module in pytest numpy h5py matplotlib; do
                need "$module for ${PYTHON:-python3} (pip install -r requirements-dev.txt)" python3-$module \
                    has_module $module
            done
            ;;
        cmocka) need "cmocka (pkg-config: cmocka)" libcmocka-dev pkg-config --exists cmocka ;;
        esac
    done
}

survey "$@"
if [ -n "$missing" ] && [ "$action" = install ] && command -v apt-get > /dev/null; then
    echo "Installing with apt-get:$packages"
    [ "$(id -u)" = 0 ] && as_root='' || as_root=sudo
    $as_root apt-get update -q
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $packages
    survey "$@"
fi
[ -z "$missing" ] && exit
printf 'mdrun needs these, which are missing:%b\n' "$missing" >&2
echo "On Debian and Ubuntu they are the packages$packages; 'make quickstart' or 'make check' installs them." >&2
exit 1
