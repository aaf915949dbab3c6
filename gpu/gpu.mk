# The CUDA back end. Without CUDA_ARCH it has code for every major architecture of the toolkit, and PTX for later ones.
ifeq ($(CUDA),1)
NVCC_TARGETS := $(if $(CUDA_ARCH),$(foreach arch,$(CUDA_ARCH),-gencode 'arch=compute_$(arch),code=[sm_$(arch),compute_$(arch)]'),-arch=all-major)
NVCC_FLAGS := -std=c++17 -O3 --fmad=false -lineinfo -Xfatbin -compress-all -Wno-deprecated-gpu-targets $(NVCC_TARGETS) \
              -Xcompiler -Wall,-Wextra,-Wno-missing-field-initializers,-Wno-unknown-pragmas \
              $(if $(WERROR),-Werror all-warnings) $(INCLUDES) -MMD -MP
CUDA_ROOT := $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)

FORMULAS := $(shell cut -s -d " " -f 3- $(BUILD)/gen/pair_list.h | tr -cd "a-z0-9_ ")
GPU_OBJECTS := $(patsubst %.cu,$(BUILD)/%.o,$(filter-out gpu/formula.cu,$(wildcard gpu/*.cu))) \
               $(FORMULAS:%=$(BUILD)/gpu/formula_%.o)
GPU_LIBS := $(addprefix -L,$(wildcard $(CUDA_ROOT)/lib64 $(CUDA_ROOT)/targets/*/lib)) -lcudart_static -lstdc++ -ldl -lrt

$(BUILD)/gpu/%.o: gpu/%.cu $(BUILD)/gen/cuda.flags
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -c -o $@ $<

# One object for each pair formula, so that they compile side by side.
$(FORMULAS:%=$(BUILD)/gpu/formula_%.o): $(BUILD)/gpu/formula_%.o: gpu/formula.cu $(BUILD)/gen/cuda.flags
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -DMD_FORMULA=$* -c -o $@ $<
else
GPU_OBJECTS := $(BUILD)/gpu/absent.o
endif
