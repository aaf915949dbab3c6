GPU_OBJECTS := $(BUILD)/gpu/absent.o
