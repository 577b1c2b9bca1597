/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Types and helpers that compile in user space, in the kernel and for eBPF. */
#pragma once

#ifdef __KERNEL__
#include <linux/kernel.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef int s32;
typedef long long s64;

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define min_t(type, a, b) ((type)(a) < (type)(b) ? (type)(a) : (type)(b))
#define max_t(type, a, b) ((type)(a) > (type)(b) ? (type)(a) : (type)(b))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#endif

#define TG_INLINE static inline __attribute__((always_inline))

typedef u32 __attribute__((aligned(1), may_alias)) tg_any32;
typedef u64 __attribute__((aligned(1), may_alias)) tg_any64;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the matchers assume little-endian");

TG_INLINE u16 tg_be16(const u8 *at)
{
	return at[0] << 8 | at[1];
}

TG_INLINE u32 tg_be32(const u8 *at)
{
	return __builtin_bswap32(*(const tg_any32 *)at);
}

TG_INLINE u64 tg_be64(const u8 *at)
{
	return __builtin_bswap64(*(const tg_any64 *)at);
}

TG_INLINE u8 tg_lower(u8 c)
{
	return c | ((u8)(c - 'A') < 26) << 5;
}

/* tg_lower() on eight bytes at once. */
TG_INLINE u64 tg_lower64(u64 word)
{
	const u64 ones = 0x0101010101010101;
	u64 low = word & 0x7f * ones;
	u64 capitals = (low + (0x80 - 'A') * ones) & ~(low + (0x7f - 'Z') * ones) & ~word;

	return word | (capitals & 0x80 * ones) >> 2;
}
