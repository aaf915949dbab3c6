// Blocks of device memory that the library's caller holds arrays of. Such a block outlives its field, and the back end
// its instance, until the last of those arrays is returned.
#ifndef MD_SYSTEM_LOANS_H
#define MD_SYSTEM_LOANS_H

#include "backend.h"

typedef struct MdLoan MdLoan;

MdStatus md_loan_take(MdBackend *b, void *block, MdLoan **loan);
// On any thread, at any time.
void md_loan_return(MdLoan *loan);
// Frees the blocks that were only waiting to be returned, and tells whether any array is still out.
bool md_loans_collect(MdBackend *b);

// In place of the back end's `release` of MD_DEVICE_MEMORY, and of its `close`.
void md_loans_release(MdBackend *b, void *block);
MdStatus md_loans_close(MdBackend *b);

#endif
