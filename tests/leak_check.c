// Linked into sanitized builds, so that LeakSanitizer sees mdrun's leaks and not Open MPI's. Those are from MPI_Init,
// from its own threads, and from the plug-ins that MPI_Finalize unloads.
#include <mpi.h>
#include <sanitizer/lsan_interface.h>

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    __lsan_disable();
    int status = PMPI_Init_thread(argc, argv, required, provided);
    __lsan_enable();
    return status;
}

int MPI_Finalize(void) {
    __lsan_do_leak_check(); // instead of the one at exit
    return PMPI_Finalize();
}

const char *__lsan_default_suppressions(void) {
    return "leak:libpmix\nleak:libevent\nleak:libopen-pal\nleak:libhwloc\n";
}
