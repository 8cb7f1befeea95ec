/* Lets the scanner of rows (csv.c) find out whether a table writes its numbers with decimal commas. */
#pragma once

#include <stdbool.h>

/* Whether the cell starts with a number whose comma can only mark decimals. */
bool cell_has_decimal_comma(const char *cell);
