# The CUDA back end.
ifeq ($(CUDA),1)
include gpu/architectures.mk
NVCC_FLAGS := -std=c++17 -O3 --fmad=false -lineinfo -Xfatbin -compress-all -Wno-deprecated-gpu-targets $(NVCC_TARGETS) \
              -Xcompiler -Wall,-Wextra,-Wno-missing-field-initializers,-Wno-unknown-pragmas,-Wno-psabi \
              $(if $(WERROR),-Werror all-warnings) $(INCLUDES) -Igpu -MMD -MP
CUDA_ROOT := $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)

FORMULAS := $(shell cut -s -d " " -f 3- $(BUILD)/gen/pair_list.h | tr -cd "a-z0-9_ ")
GPU_OBJECTS := $(patsubst %.cu,$(BUILD)/%.o,$(filter-out gpu/formula.cu,$(wildcard gpu/*.cu gpu/*/*.cu))) \
               $(FORMULAS:%=$(BUILD)/gpu/formula_%.o)
GPU_LIBS := $(addprefix -L,$(wildcard $(CUDA_ROOT)/lib64 $(CUDA_ROOT)/targets/*/lib)) -lcudart_static -lstdc++ -ldl -lrt

$(BUILD)/%.o: %.cu $(BUILD)/gen/cuda.flags
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) --threads $(NVCC_THREADS) -c -o $@ $<

# Architectures that compile side by side; for the kernel that takes by far the longest, all.
NVCC_THREADS = 2
$(BUILD)/gpu/persistent/kernel.o: NVCC_THREADS = 0

# One object for each pair formula, so that they compile side by side.
$(FORMULAS:%=$(BUILD)/gpu/formula_%.o): $(BUILD)/gpu/formula_%.o: gpu/formula.cu $(BUILD)/gen/cuda.flags
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) --threads $(NVCC_THREADS) -DMD_FORMULA=$* -c -o $@ $<
else
GPU_OBJECTS := $(BUILD)/gpu/absent.o
endif
