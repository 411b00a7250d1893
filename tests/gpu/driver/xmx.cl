/* The XMX instructions in plain code, after cl_intel_subgroup_matrix_multiply_accumulate: lane n
 * holds column n of B and of the result, and each row of A is spread over the lanes in order. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#if SG == 8
#define ROWS int8
#define WORD(row, k) as_uint(sub_group_broadcast(row, k))
#else
#define ROWS short8
#define LANE(row, lane) ((uint)sub_group_broadcast((int)(row), lane) & 0xFFFF)
#define WORD(row, k) (LANE(row, 2 * (k)) | LANE(row, 2 * (k) + 1) << 16)
#endif

__attribute__((overloadable, noinline)) float8
intel_sub_group_f16_f16_matrix_mad_k16(ROWS a, int8 b, float8 c) {
    for (uint m = 0; m < 8; m++)
        for (uint k = 0; k < 8; k++) {
            float2 p = convert_float2(as_half2(WORD(a[m], k))) * convert_float2(as_half2(b[k]));
            c[m] += p.x + p.y;
        }
    return c;
}

__attribute__((overloadable, noinline)) int8 intel_sub_group_i8_i8_matrix_mad_k32(ROWS a, int8 b,
                                                                                  int8 c) {
    for (uint m = 0; m < 8; m++)
        for (uint k = 0; k < 8; k++) {
            int4 p = convert_int4(as_char4(WORD(a[m], k))) * convert_int4(as_char4(b[k]));
            c[m] += p.x + p.y + p.z + p.w;
        }
    return c;
}
