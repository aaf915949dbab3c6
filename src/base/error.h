// Errors are values: a function that fails stores one message and returns MD_ERROR, and its callers pass that up.
// Each thread keeps its own first message. The library hands it to its caller.
#ifndef MD_BASE_ERROR_H
#define MD_BASE_ERROR_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// Dropping a status does not compile. Where a failure cannot matter, cast it to void and say why.
#pragma GCC diagnostic error "-Wunused-result"
#ifdef __clang__
#define MD_MUST_USE __attribute__((warn_unused_result))
#elif __GNUC__ >= 10 || defined(__cplusplus)
#define MD_MUST_USE [[nodiscard]]
#else
#define MD_MUST_USE
#endif

typedef enum MD_MUST_USE { MD_OK, MD_ERROR } MdStatus;

// For macros, whose value must not be dropped either.
static inline MdStatus md_must_use(MdStatus status) {
    return status;
}

enum { MD_ERROR_LENGTH = 1024 };

typedef struct {
    char message[MD_ERROR_LENGTH]; // one line, without the word ERROR; empty while nothing has failed
    char place[MD_ERROR_LENGTH];   // "file:line: text" of the script line, if one is to blame
    bool lasts;                    // it may have left anything half done, so the instance cannot go on
} MdError;

#define MD_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

MdError *md_error(void);
void md_error_set(const char *format, ...) MD_PRINTF(1);
void md_error_locate(const char *file, long line, const char *text);
void md_error_clear(void);
// Puts the formatted text and a colon before the message of the failure that has just occurred.
MdStatus md_fail_within(const char *format, ...) MD_PRINTF(1);

#define md_fail(...) (md_error_set(__VA_ARGS__), md_must_use(MD_ERROR))
// For what can strike anywhere: a lack of memory, a device that fails, a broken invariant.
#define md_fail_for_good(...) (md_error()->lasts = true, md_fail(__VA_ARGS__))

#define MD_TRY(call)                                                                                                   \
    do {                                                                                                               \
        if ((call) != MD_OK)                                                                                           \
            return MD_ERROR;                                                                                           \
    } while (0)

#ifdef __cplusplus
}
#endif
#endif
