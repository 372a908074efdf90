/* The few operations that Cython cannot spell. SSE2 and NEON are baseline on their CPUs. */
#pragma once
#include <stdint.h>

static inline uint64_t mr_multiply_fold(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Bit i says whether low <= p[i] <= high, for 64 bytes. */
#if defined(__x86_64__)
#include <emmintrin.h>

static inline uint64_t mr_range_mask(const uint8_t *p, uint8_t low, uint8_t high) {
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 64; i += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(p + i));
        __m128i offset = _mm_sub_epi8(bytes, _mm_set1_epi8(low));
        __m128i inside = low == high
            ? _mm_cmpeq_epi8(bytes, _mm_set1_epi8(low))
            : _mm_cmpeq_epi8(_mm_min_epu8(offset, _mm_set1_epi8(high - low)), offset);
        mask |= (uint64_t)_mm_movemask_epi8(inside) << i;
    }
    return mask;
}
#elif defined(__aarch64__)
#include <arm_neon.h>

static inline uint64_t mr_range_mask(const uint8_t *p, uint8_t low, uint8_t high) {
    const uint8x16_t bit = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t inside[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        uint8x16_t offset = vsubq_u8(vld1q_u8(p + 16 * i), vdupq_n_u8(low));
        inside[i] = vandq_u8(vcleq_u8(offset, vdupq_n_u8(high - low)), bit);
    }
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(inside[0], inside[1]), vpaddq_u8(inside[2], inside[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}
#else
#error "mrfast needs an x86-64 or aarch64 CPU"
#endif
