/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Memory and locks, from the kernel or from libc. */
#pragma once

#include "types.h"

#ifdef __KERNEL__
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/vmalloc.h>

/* The hook runs with bottom halves off, so a plain spinlock is enough. */
typedef spinlock_t tg_lock_t;
#define tg_lock_init(lock) spin_lock_init(lock)
#define tg_lock(lock) spin_lock(lock)
#define tg_unlock(lock) spin_unlock(lock)
#define tg_table_alloc(size) vzalloc(size)
#define tg_table_free(table) vfree(table)
#define tg_small_alloc(size) kmalloc(size, GFP_ATOMIC | __GFP_NOWARN)
#define tg_small_free(item) kfree(item)
#else
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef pthread_mutex_t tg_lock_t;
#define tg_lock_init(lock) pthread_mutex_init(lock, NULL)
#define tg_lock(lock) pthread_mutex_lock(lock)
#define tg_unlock(lock) pthread_mutex_unlock(lock)
#define tg_table_alloc(size) calloc(1, size)
#define tg_table_free(table) free(table)
#define tg_small_alloc(size) malloc(size)
#define tg_small_free(item) free(item)
#endif

#define TG_SECOND 1000000ULL /* times are in microseconds */

/* Keyed, so that a sender cannot choose packets that share a bucket. */
static inline u64 tg_hash(u64 seed, const void *key, size_t size)
{
	u64 hash = seed;

	for (size_t at = 0; at < size; at += 8) {
		unsigned __int128 wide = hash ^ *(const tg_any64 *)((const u8 *)key + at);

		wide *= 0x9e3779b97f4a7c15;
		hash = (u64)wide ^ (u64)(wide >> 64);
	}
	return hash;
}
