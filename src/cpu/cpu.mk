LOOP_FLAGS := -fopenmp-simd -fno-trapping-math -ftree-vectorize
ifneq ($(findstring clang,$(shell $(CC) --version)),)
  LOOP_FLAGS += -Wno-pass-failed
else
  # Loops over x, y and z must be unrolled for their arrays to live in registers.
  LOOP_FLAGS += -fpeel-loops
endif
$(BUILD)/src/cpu/%.o: OBJECT_CFLAGS = $(LOOP_FLAGS)

# Lists and forces are optimised whatever CFLAGS says, and each vector unit is built for its own instruction set.
$(addprefix $(BUILD)/src/cpu/,list.o forces.o vector/portable.o vector/avx2.o vector/avx512.o): \
    OBJECT_CFLAGS = $(LOOP_FLAGS) -O2 $(INSTRUCTIONS)
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
  $(BUILD)/src/cpu/vector/avx2.o: INSTRUCTIONS = -mavx2 -mfma
  $(BUILD)/src/cpu/vector/avx512.o: INSTRUCTIONS = -mavx512f -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512
endif
