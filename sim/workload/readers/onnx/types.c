/* Holds the table of ONNX's types. */
#include "sim/workload/readers/onnx/types.h"

#include <math.h>

enum encoding_kind { REAL, SIGNED, UNSIGNED };

static const struct {
    const char *name;
    int bits;
    enum encoding_kind kind;
    int digits; /* of a real's significand, in binary; 0 if a cast is not followed */
} types[TYPE_COUNT] = {
    [TYPE_FLOAT] = {"fp32", 32, REAL, 24},    [TYPE_DOUBLE] = {"fp64", 64},
    [TYPE_FLOAT16] = {"fp16", 16, REAL, 11},  [TYPE_BFLOAT16] = {"bf16", 16, REAL, 8},
    [TYPE_FLOAT8_E4M3] = {"fp8", 8, REAL, 4}, [TYPE_FLOAT8_E4M3_UZ] = {"fp8", 8, REAL, 4},
    [TYPE_FLOAT8_E5M2] = {"fp8", 8, REAL, 3}, [TYPE_FLOAT8_E5M2_UZ] = {"fp8", 8, REAL, 3},
    [TYPE_FLOAT8_E8M0] = {"fp8", 8, REAL, 1}, [TYPE_FLOAT4] = {"fp4", 4, REAL, 2},
    [TYPE_INT64] = {"int64", 64, SIGNED},     [TYPE_UINT64] = {"int64", 64, UNSIGNED},
    [TYPE_INT32] = {"int32", 32, SIGNED},     [TYPE_UINT32] = {"int32", 32, UNSIGNED},
    [TYPE_INT16] = {"int16", 16, SIGNED},     [TYPE_UINT16] = {"int16", 16, UNSIGNED},
    [TYPE_INT8] = {"int8", 8, SIGNED},        [TYPE_UINT8] = {"int8", 8, UNSIGNED},
    [TYPE_INT4] = {"int4", 4, SIGNED},        [TYPE_UINT4] = {"int4", 4, UNSIGNED},
    [TYPE_INT2] = {"int2", 2, SIGNED},        [TYPE_UINT2] = {"int2", 2, UNSIGNED},
    [TYPE_BOOL] = {"int8", 8, UNSIGNED},
};

enum element_type onnx_type(int64_t number)
{
    return number > 0 && number < TYPE_COUNT && types[number].name ? (enum element_type)number : TYPE_FLOAT;
}

const char *onnx_type_name(enum element_type type)
{
    return types[onnx_type(type)].name;
}

int onnx_type_bits(enum element_type type)
{
    return types[onnx_type(type)].bits;
}

bool onnx_type_is_whole(enum element_type type)
{
    return types[type].kind != REAL;
}

bool onnx_type_is_index(enum element_type type)
{
    return type == TYPE_BOOL || type == TYPE_INT32 || type == TYPE_INT64;
}

/* A whole number that is too large wraps round. Sizes never need that in 64 bits. */
double onnx_rounded(double number, enum element_type type)
{
    if (type == TYPE_BOOL)
        return number != 0;
    if (onnx_type_is_whole(type)) {
        const double range = ldexp(1, types[type].bits);
        const double least = types[type].kind == SIGNED ? -range / 2 : 0;
        number = trunc(number);
        return types[type].bits == 64 ? number : number - range * floor((number - least) / range);
    }
    int exponent = 0;
    const double fraction = frexp(number, &exponent);
    const int digits = types[type].digits;
    return digits == 0 || !isfinite(number) ? number
                                            : ldexp(nearbyint(ldexp(fraction, digits)), exponent - digits);
}
