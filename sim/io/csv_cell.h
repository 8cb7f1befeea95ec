/* What csv.c needs to know of the numbers in cells. */
#pragma once

#include <stdbool.h>

/* Whether the cell starts with a number whose comma can only mark decimals. */
bool cell_has_decimal_comma(const char *cell);
