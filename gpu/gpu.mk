# The CUDA back end.
ifeq ($(CUDA),1)
include gpu/architectures.mk
NVCC_FLAGS := -std=c++17 -O3 --fmad=false -lineinfo -Xfatbin -compress-all -Wno-deprecated-gpu-targets $(NVCC_TARGETS) \
              -Xcompiler -fPIC,-fvisibility=hidden \
              -Xcompiler -Wall,-Wextra,-Wno-missing-field-initializers,-Wno-unknown-pragmas,-Wno-psabi \
              $(if $(WERROR),-Werror all-warnings) --threads 2 $(INCLUDES) -Igpu
CUDA_ROOT := $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)

# Kernels and the operations that they call are compiled apart, and linked in two sets (gpu/ops.cuh).
FORMULA_PARTS := $(foreach part,0 1 2 3,$(BUILD)/gpu/formulas_$(part).o)
ATOM_OPS := $(foreach part,lean roomy,$(BUILD)/gpu/atom_ops_$(part).o)
LEAN := $(FORMULA_PARTS) $(addprefix $(BUILD)/gpu/,atom_ops_lean.o pass.o added_forces.o)
ROOMY := $(addprefix $(BUILD)/gpu/,persistent/formulas.o atom_ops_roomy.o scalar_ops.o persistent/kernel.o finish.o)
GPU_UNITS := $(patsubst %.cu,$(BUILD)/%.o,$(filter-out gpu/formulas.cu gpu/atom_ops.cu,$(wildcard gpu/*.cu gpu/*/*.cu)))
GPU_OBJECTS := $(ROOMY) $(LEAN) $(filter-out $(LEAN) $(ROOMY),$(GPU_UNITS)) $(BUILD)/gpu/lean.o $(BUILD)/gpu/roomy.o
GPU_LIBS := $(addprefix -L,$(wildcard $(CUDA_ROOT)/lib64 $(CUDA_ROOT)/targets/*/lib)) -lcudart_static -lstdc++ -ldl -lrt

COMPILE_CUDA = $(NVCC) $(NVCC_FLAGS) $(if $(filter $@,$(LEAN) $(ROOMY)),-rdc=true) $(REGISTERS) $(UNIT_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.cu $(BUILD)/gen/cuda.flags
	@mkdir -p $(@D)
	$(COMPILE_CUDA)

$(FORMULA_PARTS): $(BUILD)/gpu/formulas_%.o: gpu/formulas.cu $(BUILD)/gen/cuda.flags
	@mkdir -p $(@D)
	$(COMPILE_CUDA) -DMD_PART=$*

$(ATOM_OPS): $(BUILD)/gpu/atom_ops_%.o: gpu/atom_ops.cu $(BUILD)/gen/cuda.flags
	@mkdir -p $(@D)
	$(COMPILE_CUDA) -DMD_PART=$*

# A function may use no more registers than the kernels that call it.
$(ROOMY): REGISTERS = -maxrregcount 128
$(BUILD)/gpu/atom_ops_lean.o: REGISTERS = -maxrregcount 64

$(BUILD)/gpu/lean.o: $(LEAN)
$(BUILD)/gpu/roomy.o: $(ROOMY)
$(BUILD)/gpu/lean.o $(BUILD)/gpu/roomy.o:
	$(NVCC) $(NVCC_FLAGS) -dlink -o $@ $^
else
GPU_OBJECTS := $(BUILD)/gpu/absent.o
endif
