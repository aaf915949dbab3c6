# make [CUDA=0] [CUDA_ARCH=90] [WERROR=1] [BUILD=dir]
VERSION := 0.1.0
BUILD ?= build
NVCC ?= nvcc
CFLAGS ?= -O2 -g
LIBRARIES := ompi-c hdf5 zlib

ifndef CUDA
  CUDA := $(if $(shell command -v $(NVCC)),1,0)
  ifeq ($(CUDA),0)
    $(info No nvcc found: building mdrun for the CPU only.)
  endif
endif

$(shell tools/registry.sh $(BUILD)/gen)

INCLUDES := -Isrc -I$(BUILD)/gen
# Contraction is off so that results do not depend on what the compiler inlines; hot code calls fma itself.
MD_CFLAGS := -std=gnu11 -D_GNU_SOURCE -DMD_VERSION='"$(VERSION)"' -ffp-contract=off -fno-math-errno -pthread \
             -Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-missing-field-initializers $(if $(WERROR),-Werror) \
             $(INCLUDES) $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES)))
MD_LIBS := $(shell pkg-config --libs $(LIBRARIES)) -lm -pthread

SOURCES := $(sort $(shell find src -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all clean
all: $(BUILD)/mdrun

include gpu/gpu.mk src/cpu/cpu.mk

$(BUILD)/mdrun: $(OBJECTS) $(GPU_OBJECTS) $(BUILD)/gen/link.flags
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(MD_LIBS) $(GPU_LIBS)

$(BUILD)/%.o: %.c $(BUILD)/gen/c.flags
	@mkdir -p $(@D)
	$(CC) $(MD_CFLAGS) $(CFLAGS) $(OBJECT_CFLAGS) -MMD -MP -c -o $@ $<

# Files that change when the flags do, so that a build with other settings is never half stale.
remember = $(shell echo '$2' | cmp -s - $(BUILD)/gen/$1.flags || echo '$2' > $(BUILD)/gen/$1.flags)
$(call remember,c,$(CC) $(CFLAGS) $(WERROR) $(VERSION))
$(call remember,cuda,$(NVCC) $(CUDA_ARCH) $(WERROR))
$(call remember,link,$(CUDA) $(LDFLAGS) $(OBJECTS))

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(GPU_OBJECTS:.o=.d)
