# The targets and variables are described in docs/building.md.
VERSION := 0.1.0
BUILD ?= build
NVCC ?= nvcc
CFLAGS ?= -O2 -g
HDF5 ?= hdf5
PYTHON ?= python3
PREFIX ?= /usr/local
VENV = $(BUILD)/venv

ifndef CUDA
  CUDA := $(if $(shell command -v $(NVCC)),1,0)
  ifeq ($(CUDA),0)
    $(info No nvcc found: building mdrun for the CPU only.)
  endif
endif

$(shell tools/registry.sh $(BUILD)/gen)

# A compiler that links MPI by itself, such as mpicc, must not get the flags of what may be another MPI.
ifneq ($(shell echo 'int MPI_Finalize(void); int main(void) { return MPI_Finalize(); }' | \
               $(CC) -x c - -o /dev/null 2> /dev/null && echo wrapper),wrapper)
  MPI := $(shell pkg-config --exists ompi-c 2> /dev/null && echo ompi-c || echo mpich)
  MPI_CFLAGS ?= $(call flags_of,$(MPI),--cflags)
  MPI_LIBS ?= $(call flags_of,$(MPI),--libs,-lmpi)
endif
HDF5_CFLAGS ?= $(call flags_of,$(HDF5),--cflags)
HDF5_LIBS ?= $(call flags_of,$(HDF5),--libs,-lhdf5)
ZLIB_CFLAGS ?= $(call flags_of,zlib,--cflags)
ZLIB_LIBS ?= $(call flags_of,zlib,--libs,-lz)
# $(call flags_of,LIBRARY,KIND,DEFAULT): what pkg-config says, or the default if it does not know the library
flags_of = $(shell pkg-config $2 $1 2> /dev/null || echo $3)

DEPENDENCIES = CC='$(CC)' FLAGS='$(CFLAGS) $(LDFLAGS)' MPI_FLAGS='$(MPI_CFLAGS) $(MPI_LIBS)' HDF5='$(HDF5)' \
               HDF5_FLAGS='$(HDF5_CFLAGS) $(HDF5_LIBS)' ZLIB_FLAGS='$(ZLIB_CFLAGS) $(ZLIB_LIBS)' \
               CMOCKA_FLAGS='$(CMOCKA_CFLAGS) $(CMOCKA_LIBS)' MPIRUN='$(MPIRUN)' PYTHON='$(PYTHON)' VENV='$(VENV)' \
               tools/dependencies.sh
EQUIPPED_PYTHON = $(shell PYTHON='$(PYTHON)' VENV='$(VENV)' tools/dependencies.sh python)

INCLUDES := -Isrc -I$(BUILD)/gen
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(MPI_CFLAGS) $(HDF5_CFLAGS) $(ZLIB_CFLAGS))
# Contraction is off so that results do not depend on what the compiler inlines; hot code calls fma itself.
MD_CFLAGS := -std=gnu11 -D_GNU_SOURCE -DMD_VERSION='"$(VERSION)"' -ffp-contract=off -fno-math-errno -pthread \
             -Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-missing-field-initializers $(if $(WERROR),-Werror) \
             $(INCLUDES) $(LIBRARY_CFLAGS)
MD_LIBS := $(MPI_LIBS) $(HDF5_LIBS) $(ZLIB_LIBS) -lm -pthread

SOURCES := $(sort $(shell find src -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY_OBJECTS := $(filter-out %/src/main.o,$(OBJECTS))

.PHONY: all always clean libraries dependencies quickstart check bench install dist python package
all: $(BUILD)/mdrun $(BUILD)/libmdrun.so

include gpu/gpu.mk src/cpu/cpu.mk tests/tests.mk

$(BUILD)/mdrun: $(OBJECTS) $(GPU_OBJECTS) $(BUILD)/gen/link.flags
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(MD_LIBS) $(GPU_LIBS)

# The version script also hides what comes from static libraries, such as the CUDA runtime.
$(BUILD)/libmdrun.so: $(LIBRARY_OBJECTS) $(GPU_OBJECTS) src/library/exports.map $(BUILD)/gen/link.flags
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),--version-script=$(filter %.map,$^) -o $@ $(filter %.o,$^) \
	    $(MD_LIBS) $(GPU_LIBS)

# The program and the library share their objects. Hidden symbols keep position-independent code as fast as any.
$(LIBRARY_OBJECTS) $(BUILD)/gpu/absent.o: SHARED_CFLAGS = -fPIC -fvisibility=hidden

$(BUILD)/%.o: %.c $(BUILD)/gen/c.flags | libraries
	@mkdir -p $(@D)
	$(CC) $(MD_CFLAGS) $(SHARED_CFLAGS) $(CFLAGS) $(OBJECT_CFLAGS) -MMD -MP -c -o $@ $<

# GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short, and cannot see that a letter of universe.c has
# left the outbox when its sender returns. Clang does not know these options.
$(BUILD)/src/comm/%.o: OBJECT_CFLAGS = -Wno-unknown-warning-option -Wno-stringop-overflow -Wno-dangling-pointer

# Files that change when the flags do, so that a build with other settings is never half stale.
c.flags := $(CC) -fPIC $(CFLAGS) $(WERROR) $(VERSION) $(LIBRARY_CFLAGS)
cuda.flags := $(NVCC) -fPIC $(NVCC_TARGETS) $(WERROR) CUDA_ARCH=$(ARCH_CHOICE)
link.flags := $(CUDA) $(LDFLAGS) $(MD_LIBS) $(OBJECTS)
FLAG_FILES := $(addprefix $(BUILD)/gen/,c.flags cuda.flags link.flags)
is_current = echo '$($(notdir $1))' | cmp -s - $1
$(foreach path,$(FLAG_FILES),$(shell $(call is_current,$(path)) || echo $(path))): always
$(FLAG_FILES):
	@$(call is_current,$@) || echo '$($(@F))' > $@

libraries:
	@$(DEPENDENCIES) check build

dependencies:
	@$(DEPENDENCIES) install build cmocka pytest

# These two start make anew, which then finds the libraries that were installed.
quickstart:
	@$(DEPENDENCIES) install build
	$(MAKE) -j$(shell nproc) CUDA_ARCH='$(ARCH_CHOICE)'
	$(BUILD)/mdrun inputs/in.lj
	@$(SAY_ARCHS)

check: dependencies
	$(MAKE) quickstart CUDA_ARCH='$(ARCH_CHOICE)'
	$(MAKE) test CUDA_ARCH='$(ARCH_CHOICE)'
	@$(SAY_ARCHS)

bench: $(BUILD)/mdrun python
	$(EQUIPPED_PYTHON) tools/bench.py --mdrun $< --out $(BUILD) $(BENCH)

# The package, ready for PYTHONPATH or for a wheel.
python: $(BUILD)/libmdrun.so
	rm -rf $(BUILD)/python
	mkdir $(BUILD)/python
	cp -r python/mdrun $(BUILD)/python
	ln -f $< $(BUILD)/python/mdrun
	echo $(VERSION) > $(BUILD)/python/mdrun/VERSION

# What pip builds (python/build_backend.py).
package: python $(BUILD)/mdrun

SHARE = $(DESTDIR)$(PREFIX)/share
install: $(BUILD)/mdrun $(BUILD)/libmdrun.so
	install -D $< '$(DESTDIR)$(PREFIX)/bin/mdrun'
	install -D -t '$(DESTDIR)$(PREFIX)/lib' $(BUILD)/libmdrun.so
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/include' src/mdrun.h
	install -d '$(DESTDIR)$(PREFIX)/lib/pkgconfig'
	printf '%s\n' 'prefix=$${pcfiledir}/../..' 'Name: mdrun' 'Description: Molecular dynamics from LAMMPS input scripts' \
	    'Version: $(VERSION)' 'Cflags: -I$${prefix}/include $(MPI_CFLAGS)' 'Libs: -L$${prefix}/lib -lmdrun $(MPI_LIBS)' \
	    > '$(DESTDIR)$(PREFIX)/lib/pkgconfig/mdrun.pc'
	install -D -m 644 -t '$(SHARE)/mdrun/examples' examples/*.*
	install -D -m 644 -t '$(SHARE)/man/man1' docs/mdrun.1
	install -D -m 644 -t '$(SHARE)/doc/mdrun' README.md docs/*.md
	install -D -m 644 -t '$(SHARE)/doc/mdrun/images' docs/images/*
	install -D -m 644 -t '$(SHARE)/mdrun/inputs' inputs/*
	install -D -m 644 -t '$(SHARE)/mdrun/tools' tools/*.py
	for tool in $(basename $(notdir $(shell grep -l '^if __name__' tools/*.py))); do \
	    chmod 755 '$(SHARE)'/mdrun/tools/$$tool.py && \
	    ln -sf ../share/mdrun/tools/$$tool.py '$(DESTDIR)$(PREFIX)'/bin/mdrun-$$tool || exit; done
	@$(SAY_ARCHS)

dist:
	tar -czf mdrun-$(VERSION).tar.gz --transform 's,^,mdrun-$(VERSION)/,' --exclude __pycache__ --sort name \
	    --owner 0 --group 0 Makefile README.md pyproject.toml requirements-*.txt .ci .clang-* \
	    docs examples gpu inputs python src tests tools

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(GPU_OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d)
