# Unit tests are cmocka programs in tests/unit/. Whole runs are tested with pytest, on all cores if it has xdist.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
MOCK_GPU := $(BUILD)/tests/mock_gpu
CLIENT := $(BUILD)/tests/client
CHECKING := $(BUILD)/tests/checking/mdrun
CHECKING_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %/gpu.c,$(wildcard tests/checking/*.c)))
CUDA_FAULTS := $(if $(filter 1,$(CUDA)),$(BUILD)/tests/cuda_faults)
TEST_OBJECTS := $(UNIT_TESTS:=.o) $(MOCK_GPU).o $(CLIENT).o $(CUDA_FAULTS:=.o) $(CHECKING_OBJECTS) $(dir $(CHECKING))gpu.o
PYTEST = MDRUN='$(abspath $(BUILD))/mdrun' MPIRUN='$(MPIRUN)' $(EQUIPPED_PYTHON) -m pytest -q \
         $(shell $(EQUIPPED_PYTHON) -c 'import xdist; print("-n $(TEST_JOBS)")' 2> /dev/null) $(TESTS)
TEST_JOBS ?= auto
MPIRUN ?= mpirun
# Calls to f go to __wrap_f wherever a test's object calls __real_f.
WRAPS = $$(nm -u $^ | sed -n 's/.*__real_/-Wl,--wrap=/p')
CMOCKA_CFLAGS ?= $(call flags_of,cmocka,--cflags)
CMOCKA_LIBS ?= $(call flags_of,cmocka,--libs,-lcmocka)

ifneq ($(findstring -fsanitize=address,$(CFLAGS)),)
  OBJECTS += $(BUILD)/tests/leak_check.o
endif

.PHONY: test test-unit test-gpu cmocka

test: test-unit $(BUILD)/mdrun python $(MOCK_GPU) $(CLIENT) $(CHECKING) $(CUDA_FAULTS)
	@$(DEPENDENCIES) check pytest
	$(PYTEST)

test-unit: $(UNIT_TESTS)
	for program in $^; do $$program || exit; done

test-gpu: TEST_JOBS = 4
test-gpu: $(BUILD)/mdrun python $(MOCK_GPU) $(CLIENT) $(CUDA_FAULTS)
	@$(DEPENDENCIES) check pytest
	MDRUN_DEVICE=gpu $(PYTEST)

cmocka:
	@$(DEPENDENCIES) check cmocka

$(UNIT_TESTS:=.o): OBJECT_CFLAGS = $(CMOCKA_CFLAGS)
$(UNIT_TESTS:=.o): | cmocka

$(UNIT_TESTS): %: %.o $(filter-out %/src/main.o,$(OBJECTS)) $(BUILD)/gpu/absent.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(WRAPS) $(MD_LIBS) $(CMOCKA_LIBS)

$(filter %/test_halts %/test_checking,$(UNIT_TESTS)): $(CHECKING_OBJECTS)

$(MOCK_GPU): %: %.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(MD_LIBS)

$(CLIENT): %: %.o $(filter %/leak_check.o,$(OBJECTS)) $(BUILD)/libmdrun.so
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,-rpath,'$$ORIGIN/..' -o $@ $^ $(MPI_LIBS) -pthread

$(CHECKING): $(dir $(CHECKING))gpu.o $(CHECKING_OBJECTS) $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(WRAPS) $(MD_LIBS)

$(CUDA_FAULTS): %: %.o $(OBJECTS) $(GPU_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(WRAPS) $(MD_LIBS) $(GPU_LIBS)

# The tests are by default the unit tests, the recorded LAMMPS cases on one rank, and the tests of the decomposition.
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZED = CUDA=0 BUILD=$(BUILD)-sanitized CFLAGS='$(SANITIZE)'
sanitized:
	$(MAKE) all $(SANITIZED)
test-sanitized: TESTS ?= -k "(test_case and -1-) or test_ranks or test_library or test_skin"
test-sanitized:
	LSAN_OPTIONS=print_suppressions=0 $(MAKE) test $(SANITIZED) TESTS='$(TESTS)' VENV='$(VENV)'

# Each parser in turn. What a fuzzer has learnt, and any input that crashes it, stays in its folder. Nothing is
# optimised, since the instrumented force loops would take many minutes to compile.
FUZZ ?= script formula data table dump potential molecule bonds lepton
FUZZ_SECONDS ?= 600
FUZZER := $(BUILD)/tests/fuzz/fuzzer
TEST_OBJECTS += $(FUZZER).o
.PHONY: fuzz
fuzz:
	$(MAKE) CUDA=0 CC=clang BUILD=$(BUILD)-fuzz CFLAGS='$(SANITIZE:-O1=-O0) -fsanitize=fuzzer-no-link' \
	    OBJECT_CFLAGS='-fopenmp-simd $$(INSTRUCTIONS)' $(BUILD)-fuzz/tests/fuzz/fuzzer
	for target in $(FUZZ); do tests/fuzz/run.sh $(BUILD)-fuzz $$target $(FUZZ_SECONDS) || exit; done

$(FUZZER): %: %.o $(filter-out %/src/main.o,$(OBJECTS)) $(BUILD)/gpu/absent.o
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(MD_LIBS)

.PHONY: check-statics
check-statics: $(OBJECTS) $(GPU_OBJECTS)
	$(PYTHON) .ci/check_statics.py $^

TIDIED := $(addprefix tidy/,$(SOURCES) $(wildcard gpu/*.c examples/*.c tests/mock_gpu.c tests/client.c tests/checking/*.c tests/unit/*.c))
.PHONY: sanitized test-sanitized tidy $(TIDIED)
TIDY_FLAGS = $(filter-out -W%,$(MD_CFLAGS)) -w
tidy: # in batches, since clang-tidy is slow to start
	echo $(TIDIED:tidy/%=%) | xargs -n 16 | xargs -I FILES -P $$(nproc) sh -c 'clang-tidy --quiet FILES -- "$$@"' sh $(TIDY_FLAGS)
$(TIDIED): tidy/%:
	clang-tidy --quiet $* -- $(TIDY_FLAGS)
