// One conversion of printf, such as %12.6g, which gives the same bytes as printf in the C locale, several times faster.
#ifndef MD_BASE_CONVERSION_H
#define MD_BASE_CONVERSION_H

#include <stdbool.h>
#include <stdint.h>

// No number takes more bytes, with the null character that may follow it.
enum { MD_CONVERSION_ROOM = 1400 };

typedef struct {
    char letter; // one of d, e, E, f, F, g, G and s
    char sign;   // what stands before a number that is not negative: '+', ' ' or nothing
    bool left, zeros, alternate;
    int width, precision; // at most 999; the precision is -1 if there is none
} MdConversion;

// `text` starts with the % of a conversion that base/format.h accepts, or of one with the letter s. Gives its end.
const char *md_conversion_parse(const char *text, MdConversion *conversion);

// Each gives the end of what it has printed, and need not put a null character there.
char *md_print_real(char *to, const MdConversion *conversion, double value);
char *md_print_integer(char *to, const MdConversion *conversion, int64_t value);
char *md_print_word(char *to, const MdConversion *conversion, const char *word);

#endif
