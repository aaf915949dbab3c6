# The targets and variables are described in docs/building.md.
VERSION := 0.1.0
BUILD ?= build
NVCC ?= nvcc
CFLAGS ?= -O2 -g
HDF5 ?= hdf5
PYTHON ?= python3
PREFIX ?= /usr/local
LIBRARIES := ompi-c $(HDF5) zlib
DEPENDENCIES := CC='$(CC)' HDF5='$(HDF5)' PYTHON='$(PYTHON)' tools/dependencies.sh

ifndef CUDA
  CUDA := $(if $(shell command -v $(NVCC)),1,0)
  ifeq ($(CUDA),0)
    $(info No nvcc found: building mdrun for the CPU only.)
  endif
endif

$(shell tools/registry.sh $(BUILD)/gen)

INCLUDES := -Isrc -I$(BUILD)/gen
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags $(LIBRARIES)))
# Contraction is off so that results do not depend on what the compiler inlines; hot code calls fma itself.
MD_CFLAGS := -std=gnu11 -D_GNU_SOURCE -DMD_VERSION='"$(VERSION)"' -ffp-contract=off -fno-math-errno -pthread \
             -Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-missing-field-initializers $(if $(WERROR),-Werror) \
             $(INCLUDES) $(LIBRARY_CFLAGS)
MD_LIBS := $(shell pkg-config --silence-errors --libs $(LIBRARIES)) -lm -pthread

SOURCES := $(sort $(shell find src -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all clean libraries quickstart check bench install dist
all: $(BUILD)/mdrun

include gpu/gpu.mk src/cpu/cpu.mk tests/tests.mk

$(BUILD)/mdrun: $(OBJECTS) $(GPU_OBJECTS) $(BUILD)/gen/link.flags
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(MD_LIBS) $(GPU_LIBS)

$(BUILD)/%.o: %.c $(BUILD)/gen/c.flags | libraries
	@mkdir -p $(@D)
	$(CC) $(MD_CFLAGS) $(CFLAGS) $(OBJECT_CFLAGS) -MMD -MP -c -o $@ $<

# Files that change when the flags do, so that a build with other settings is never half stale.
remember = $(shell echo '$2' | cmp -s - $(BUILD)/gen/$1.flags || echo '$2' > $(BUILD)/gen/$1.flags)
$(call remember,c,$(CC) $(CFLAGS) $(WERROR) $(VERSION) $(LIBRARY_CFLAGS))
$(call remember,cuda,$(NVCC) $(CUDA_ARCH) $(WERROR))
$(call remember,link,$(CUDA) $(LDFLAGS) $(MD_LIBS) $(OBJECTS))

libraries:
	@$(DEPENDENCIES) check build

# These two start make anew, which then finds the libraries that were installed.
quickstart:
	@$(DEPENDENCIES) install build
	$(MAKE) -j$(shell nproc)
	$(BUILD)/mdrun inputs/in.lj

check:
	@$(DEPENDENCIES) install build pytest cmocka
	$(MAKE) quickstart
	$(MAKE) test

bench: $(BUILD)/mdrun
	$(PYTHON) tools/bench.py --mdrun $< --out $(BUILD) $(BENCH)

SHARE = $(DESTDIR)$(PREFIX)/share
install: $(BUILD)/mdrun
	install -D $< '$(DESTDIR)$(PREFIX)/bin/mdrun'
	install -D -m 644 -t '$(SHARE)/man/man1' docs/mdrun.1
	install -D -m 644 -t '$(SHARE)/doc/mdrun' README.md docs/*.md
	install -D -m 644 -t '$(SHARE)/mdrun/inputs' inputs/*
	install -D -m 644 -t '$(SHARE)/mdrun/tools' tools/*.py
	for tool in $(basename $(notdir $(shell grep -l '^if __name__' tools/*.py))); do \
	    chmod 755 '$(SHARE)'/mdrun/tools/$$tool.py && \
	    ln -sf ../share/mdrun/tools/$$tool.py '$(DESTDIR)$(PREFIX)'/bin/mdrun-$$tool || exit; done

dist:
	tar -czf mdrun-$(VERSION).tar.gz --transform 's,^,mdrun-$(VERSION)/,' --exclude __pycache__ --sort name \
	    --owner 0 --group 0 Makefile README.md pyproject.toml requirements-dev.txt .ci .clang-* \
	    docs gpu inputs src tests tools

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(GPU_OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d)
