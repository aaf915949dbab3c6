// A double is an integer times a power of two. Times a power of ten it is therefore an integer times a power of five,
// shifted, and while that product fits in 128 bits it can be rounded exactly. All other cases go to snprintf.
#include "base/conversion.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 Wide;

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023, LARGEST_POWER = 27, MOST_DIGITS = 18, DEFAULT_PRECISION = 6 };

// clang-format off
static const uint64_t powers_of_five[LARGEST_POWER + 1] = {
    1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625, 1220703125, 6103515625,
    30517578125, 152587890625, 762939453125, 3814697265625, 19073486328125, 95367431640625, 476837158203125,
    2384185791015625, 11920928955078125, 59604644775390625, 298023223876953125, 1490116119384765625,
    7450580596923828125};
// clang-format on

static const char digit_pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                  "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                  "8081828384858687888990919293949596979899";

const char *md_conversion_parse(const char *text, MdConversion *conversion) {
    *conversion = (MdConversion){.precision = -1};
    for (text++; strchr("-+ #0", *text); text++) {
        conversion->left |= *text == '-';
        conversion->zeros |= *text == '0';
        conversion->alternate |= *text == '#';
        if (*text == '+' || (*text == ' ' && !conversion->sign))
            conversion->sign = *text;
    }
    char *rest = NULL;
    conversion->width = (int)strtol(text, &rest, 10);
    if (*rest == '.')
        conversion->precision = (int)strtol(rest + 1, &rest, 10);
    rest += strspn(rest, "l");
    conversion->letter = (char)(*rest == 'i' ? 'd' : *rest);
    return rest + 1;
}

// ---- Digits

// Up to the 19th.
static uint64_t power_of_ten(int power) {
    return powers_of_five[power] << power;
}

// floor(power * log10(2)), for any exponent that a double has.
static int decimal_exponent(int power_of_two) {
    return (power_of_two * 78913) >> 18;
}

static int count_digits(uint64_t number) {
    int fewest = decimal_exponent(64 - __builtin_clzll(number | 1));
    return fewest + ((number | 1) >= power_of_ten(fewest));
}

// Exactly `count` digits, with zeros in front if need be.
static inline char *put_digits(char *to, uint64_t number, int count) {
    int left = count;
    for (; left >= 2; left -= 2, number /= 100)
        memcpy(to + left - 2, digit_pairs + 2 * (number % 100), 2);
    if (left)
        *to = (char)('0' + number);
    return to + count;
}

// The same, with a point before the last `decimals` of them. With `trims`, the decimals lose their last zeros.
static inline char *put_decimal(char *to, uint64_t number, int count, int decimals, bool trims) {
    char *end = put_digits(to + 1, number, count), *point = to + count - decimals;
    for (; to < point; to++) { // the point moves in from the left
        to[0] = to[1];
        to[1] = '.';
    }
    while (trims && end[-1] == '0')
        end--;
    return end - (end - 1 == point);
}

// ---- Rounding

// significand * 2^exponent
typedef struct {
    uint64_t significand;
    int exponent;
} Binary;

// The integer nearest to value * 10^power; of two, the even one. False if that is beyond these means.
static inline bool round_scaled(Binary value, int power, uint64_t *rounded) {
    if (power > LARGEST_POWER || power < -MOST_DIGITS)
        return false;
    if (power < 0) {
        if (value.exponent > 63 - FRACTION_BITS)
            return false;
        uint64_t whole =
            value.exponent < 0 ? value.significand >> -value.exponent : value.significand << value.exponent;
        bool has_fraction = value.exponent < 0 && whole << -value.exponent != value.significand;
        uint64_t unit = power_of_ten(-power), below = whole / unit;
        *rounded = below + (whole % unit + (has_fraction || below % 2) > unit / 2);
        return true;
    }
    Wide product = (Wide)value.significand * powers_of_five[power];
    int shift = -(value.exponent + power);
    if (shift <= 0) {
        if (shift <= -64 || product >> (64 + shift))
            return false;
        *rounded = (uint64_t)product << -shift;
        return true;
    }
    shift = shift < 127 ? shift : 127; // the product has at most 116 bits
    Wide halves = product >> (shift - 1);
    uint64_t has_rest = __builtin_ctzll(value.significand) < shift - 1; // since a power of five is odd
    uint64_t below = (uint64_t)(halves >> 1);
    *rounded = below + ((uint64_t)halves & (has_rest | below) & 1);
    return !(halves >> 64);
}

// Rounds to `count` digits, of which the first stands for 10^exponent.
static inline bool round_to_digits(Binary value, int count, uint64_t *digits, int *exponent) {
    // This estimate may be one too low, and then there is a digit too many. So there is if rounding reaches 10...0.
    for (*exponent = decimal_exponent(value.exponent + FRACTION_BITS);; ++*exponent) {
        if (!round_scaled(value, count - 1 - *exponent, digits))
            return false;
        if (*digits < power_of_ten(count))
            return true;
    }
}

// ---- Conversions

// Gives NULL for what it leaves to snprintf.
static char *put_magnitude(char *to, const MdConversion *conversion, double magnitude) {
    uint64_t bits = 0, digits = 0, leading_one = (uint64_t)1 << FRACTION_BITS;
    memcpy(&bits, &magnitude, sizeof bits);
    Binary value = {bits % leading_one + leading_one, (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS - FRACTION_BITS};
    int precision = conversion->precision < 0 ? DEFAULT_PRECISION : conversion->precision, exponent = 0;
    char letter = conversion->letter;
    // Infinities and NaN are taken for numbers too large, and subnormal ones for others that are as good as zero.
    if (letter == 'f' || letter == 'F') {
        if (!round_scaled(value, precision, &digits))
            return NULL;
        int count = count_digits(digits);
        return put_decimal(to, digits, count > precision ? count : precision + 1, precision, false);
    }
    if (precision >= MOST_DIGITS)
        return NULL;
    bool general = letter == 'g' || letter == 'G';
    int count = general && precision ? precision : precision + 1;
    if (magnitude != 0 && !round_to_digits(value, count, &digits, &exponent))
        return NULL;
    if (general && exponent >= -4 && exponent < count)
        return put_decimal(to, digits, exponent < 0 ? count - exponent : count, count - 1 - exponent, true);
    to = put_decimal(to, digits, count, count - 1, general);
    *to++ = letter == 'e' || letter == 'g' ? 'e' : 'E';
    *to++ = exponent < 0 ? '-' : '+';
    return put_digits(to, (uint64_t)abs(exponent), 2);
}

static char *put_sign(char *to, const MdConversion *conversion, bool negative) {
    *to = (char)(negative ? '-' : conversion->sign);
    return to + (*to != '\0');
}

// Widens the text from `start` to `end`. Zeros go before `digits`, unless that is NULL.
static inline char *pad(const MdConversion *conversion, char *start, char *digits, char *end) {
    if (end - start >= conversion->width)
        return end;
    size_t missing = (size_t)(conversion->width - (end - start));
    bool zeros = conversion->zeros && !conversion->left && digits;
    char *gap = conversion->left ? end : zeros ? digits : start;
    memmove(gap + missing, gap, (size_t)(end - gap));
    memset(gap, zeros ? '0' : ' ', missing);
    return end + missing;
}

enum { FORMAT_TEXT = 16 };

// A format that takes the width, the precision and the value.
static void spell(char format[FORMAT_TEXT], const MdConversion *conversion) {
    snprintf(format, FORMAT_TEXT, "%%%s%s%s%.1s*.*%s", conversion->left ? "-" : "", conversion->zeros ? "0" : "",
             conversion->alternate ? "#" : "", &conversion->sign,
             conversion->letter == 'd' ? PRId64 : (char[]){conversion->letter, '\0'});
}

char *md_print_real(char *to, const MdConversion *conversion, double value) {
    char *digits = put_sign(to, conversion, signbit(value)), format[FORMAT_TEXT];
    char *end = conversion->alternate ? NULL : put_magnitude(digits, conversion, fabs(value));
    if (end)
        return pad(conversion, to, digits, end);
    spell(format, conversion);
    return to + snprintf(to, MD_CONVERSION_ROOM, format, conversion->width, conversion->precision, value);
}

char *md_print_integer(char *to, const MdConversion *conversion, int64_t value) {
    if (conversion->precision >= 0) {
        char format[FORMAT_TEXT];
        spell(format, conversion);
        return to + snprintf(to, MD_CONVERSION_ROOM, format, conversion->width, conversion->precision, value);
    }
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    char *digits = put_sign(to, conversion, value < 0);
    return pad(conversion, to, digits, put_digits(digits, magnitude, count_digits(magnitude)));
}

char *md_print_word(char *to, const MdConversion *conversion, const char *word) {
    size_t length = conversion->precision < 0 ? strlen(word) : strnlen(word, (size_t)conversion->precision);
    return pad(conversion, to, NULL, mempcpy(to, word, length));
}
