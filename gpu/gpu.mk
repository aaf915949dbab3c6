# The CUDA back end.
ifeq ($(CUDA),1)
include gpu/architectures.mk
NVCC_FLAGS := -std=c++17 -O3 --fmad=false -lineinfo -Xfatbin -compress-all -Wno-deprecated-gpu-targets $(NVCC_TARGETS) \
              -Xcompiler -fPIC,-fvisibility=hidden \
              -Xcompiler -Wall,-Wextra,-Wno-missing-field-initializers,-Wno-unknown-pragmas,-Wno-psabi \
              $(if $(WERROR),-Werror all-warnings) --threads 2 $(INCLUDES) -Igpu
CUDA_ROOT := $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)

FORMULA_PARTS := $(foreach part,0 1 2 3,$(BUILD)/gpu/formulas_$(part).o)
# Force kernels and operations are compiled apart, and call each other. The longest to compile come first.
LINKED_ON_DEVICE := $(FORMULA_PARTS) $(addprefix $(BUILD)/gpu/,atom_ops.o scalar_ops.o persistent/kernel.o pass.o finish.o)
GPU_UNITS := $(patsubst %.cu,$(BUILD)/%.o,$(filter-out gpu/formulas.cu,$(wildcard gpu/*.cu gpu/*/*.cu)))
GPU_OBJECTS := $(LINKED_ON_DEVICE) $(filter-out $(LINKED_ON_DEVICE),$(GPU_UNITS)) $(BUILD)/gpu/linked.o
GPU_LIBS := $(addprefix -L,$(wildcard $(CUDA_ROOT)/lib64 $(CUDA_ROOT)/targets/*/lib)) -lcudart_static -lstdc++ -ldl -lrt

COMPILE_CUDA = $(NVCC) $(NVCC_FLAGS) $(if $(filter $@,$(LINKED_ON_DEVICE)),-rdc=true) $(UNIT_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.cu $(BUILD)/gen/cuda.flags
	@mkdir -p $(@D)
	$(COMPILE_CUDA)

$(FORMULA_PARTS): $(BUILD)/gpu/formulas_%.o: gpu/formulas.cu $(BUILD)/gen/cuda.flags
	@mkdir -p $(@D)
	$(COMPILE_CUDA) -DMD_PART=$*

# A function may use no more registers than the kernels that call it.
$(FORMULA_PARTS) $(BUILD)/gpu/scalar_ops.o: UNIT_FLAGS = -maxrregcount 128
$(BUILD)/gpu/atom_ops.o: UNIT_FLAGS = -maxrregcount 64

$(BUILD)/gpu/linked.o: $(LINKED_ON_DEVICE)
	$(NVCC) $(NVCC_FLAGS) -dlink -o $@ $^
else
GPU_OBJECTS := $(BUILD)/gpu/absent.o
endif
