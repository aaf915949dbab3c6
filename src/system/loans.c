#include "system/loans.h"

#include "base/memory.h"

#include <stdatomic.h>

// Only the instance's thread touches the list. Other threads lower the counts.
typedef struct MdLoans {
    MdBackend *backend;
    MdLoan *first;
    atomic_long holders; // the arrays, and the instance until it closes
} MdLoans;

struct MdLoan {
    MdLoan *next;
    MdLoans *all;
    void *block;
    atomic_long arrays;
    bool is_released;
};

static MdLoan *find(const MdBackend *b, const void *block) {
    MdLoan *loan = b->loans ? b->loans->first : NULL;
    while (loan && loan->block != block)
        loan = loan->next;
    return loan;
}

MdStatus md_loan_take(MdBackend *b, void *block, MdLoan **loan) {
    if (!b->loans) {
        MD_TRY(MD_NEW(b->loans, 1));
        *b->loans = (MdLoans){b, .holders = 1};
    }
    if (!(*loan = find(b, block))) {
        MD_TRY(MD_NEW(*loan, 1));
        **loan = (MdLoan){b->loans->first, b->loans, block};
        b->loans->first = *loan;
    }
    ++(*loan)->arrays;
    ++b->loans->holders;
    return MD_OK;
}

bool md_loans_collect(MdBackend *b) {
    if (!b->loans)
        return false;
    for (MdLoan **link = &b->loans->first, *loan; (loan = *link);) {
        if (loan->arrays) {
            link = &loan->next;
            continue;
        }
        if (loan->is_released)
            b->ops->release(b, MD_DEVICE_MEMORY, loan->block);
        *link = loan->next;
        free(loan);
    }
    return b->loans->first != NULL;
}

void md_loans_release(MdBackend *b, void *block) {
    MdLoan *loan = find(b, block);
    if (loan)
        loan->is_released = true;
    else
        b->ops->release(b, MD_DEVICE_MEMORY, block);
}

static MdStatus close_backend(MdBackend *b) {
    md_loans_collect(b);
    free(b->loans);
    return b->ops->close(b);
}

MdStatus md_loans_close(MdBackend *b) {
    return b->loans && --b->loans->holders ? MD_OK : close_backend(b);
}

void md_loan_return(MdLoan *loan) {
    MdLoans *all = loan->all;
    --loan->arrays;
    if (--all->holders)
        return;
    MdError earlier = *md_error(); // there is nobody left to tell of a failure
    MdBackend *b = all->backend;
    if (b->ops->select)
        (void)b->ops->select(b);
    (void)close_backend(b);
    *md_error() = earlier;
}
