# Which GPUs get code. An architecture is a compute capability without its point, such as 86. Those before 60
# cannot add doubles atomically.
SUPPORTED := $(shell $(NVCC) --list-gpu-code | tr -d sm_ | sort -n | awk '$$1 >= 60')
MAJOR := $(filter %0,$(SUPPORTED))

# Code for a major architecture runs on its minor ones, but 70's has no tensor-core filter on 75, 80's has half the FP32
# rate on 86 and 89, and a Tegra runs only its own.
TEGRA := $(if $(filter aarch64,$(shell uname -m)),72 87 88 101 110 121)
ALL_ARCHS := $(filter $(MAJOR) 75 86 $(TEGRA),$(SUPPORTED))

# For each GPU of this machine, its own architecture or else the last major one before it.
LOCAL_ARCHS = $(sort $(foreach card,$(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2> /dev/null | \
                                            grep -x '[0-9]*\.[0-9]' | tr -d .), \
                  $(or $(filter $(card),$(SUPPORTED)), \
                       $(lastword $(shell printf '%s\n' $(MAJOR) | awk '$$1 < $(card)')), \
                       $(warning This machine has a GPU of architecture $(card), but with this toolkit mdrun needs \
                                 $(firstword $(SUPPORTED)) or later. CUDA 12 goes back to 60.))))
# Without a GPU, as on a login node: one architecture whose code or PTX runs on every card from the A100 on.
# pip hides the note that says so, and therefore gets all.
LIKELY_ARCH := $(if $(filter package,$(MAKECMDGOALS)),all,80)

# The choice is `all` or a list. Plain `make` takes all, and other targets keep the choice of the last build, except that
# `make quickstart`, `check` and `package` keep only that of a finished build that covers this machine.
LAST_CHOICE := $(shell sed -n 's/.*CUDA_ARCH=//p' $(BUILD)/gen/cuda.flags 2> /dev/null)
ifneq ($(CUDA_ARCH),)
  ARCH_CHOICE := $(CUDA_ARCH)
else ifneq ($(filter all,$(or $(MAKECMDGOALS),all)),)
  ARCH_CHOICE := all
else ifeq ($(filter quickstart check package,$(MAKECMDGOALS)),)
  ARCH_CHOICE := $(or $(LAST_CHOICE),all)
else
  NEEDED := $(LOCAL_ARCHS)
  FINISHED := $(if $(shell test $(BUILD)/mdrun -nt $(BUILD)/gen/cuda.flags && echo yes),$(LAST_CHOICE))
  UNCOVERED := $(filter-out $(FINISHED:all=%),$(NEEDED))
  ARCH_CHOICE := $(or $(if $(UNCOVERED),,$(FINISHED)),$(NEEDED),$(LIKELY_ARCH))
endif

ifeq ($(ARCH_CHOICE),all)
  ARCHS := $(ALL_ARCHS)
  PTX_ARCHS := $(lastword $(ARCHS))
else
  ARCHS := $(ARCH_CHOICE)
  PTX_ARCHS := $(ARCHS)
  SAY_ARCHS := echo 'The GPU code is built for $(ARCHS:%=sm_%) only; later cards compile it as mdrun starts, which is slow.'; \
               echo 'For other cards, run "make CUDA_ARCH=90" (an H100, say), or plain "make" for all of them.'
endif
NVCC_TARGETS := $(foreach arch,$(ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
                $(foreach arch,$(PTX_ARCHS),-gencode arch=compute_$(arch),code=compute_$(arch))
