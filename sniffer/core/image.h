/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Compiled rules: one block of memory with no pointers in it, so that the same bytes serve the
 * sniffer, the kernel module and the eBPF program. The format is private to one build.
 */
#pragma once

#include "buffers.h"
#include "packet.h"

#define TG_IMAGE_MAGIC 0x32474d494c4c4f54 /* "TOLLIMG2" */
#define TG_IMAGE_MAX (256u << 20)
/* At the end of the image, so that one bounds check in eBPF serves items of every size. */
#define TG_IMAGE_PADDING 128
#define TG_MAX_STEPS 64
#define TG_MAX_EXTRACTED 8    /* values of byte_extract in one rule */
#define TG_MAX_VARIABLES 8192 /* of each kind */
#define TG_GRAM 4	      /* the shortest literal that the prefilters take */
#define TG_MAX_LITERAL 64     /* longer contents are cut to this for the prefilters */
#define TG_CHUNK 2560	      /* Suricata's stock window on a stream */

/* The program that an image is compiled for. */
enum tg_target {
	TG_SNIFFER,
	TG_KMOD,
	TG_EBPF,
};

/* In the order in which rules are tried. */
enum tg_action {
	TG_PASS,
	TG_DROP,
	TG_ALERT,
};

struct tg_span {
	u32 first, count;
};

struct tg_range {
	struct tg_value first, last;
};

/* The states of a packet within its flow. A rule lists those in which it cannot match. */
enum {
	TG_TO_SERVER = 1 << 0,
	TG_TO_CLIENT = 1 << 1,
	TG_ESTABLISHED = 1 << 2,
	TG_NOT_ESTABLISHED = 1 << 3,
	TG_REASSEMBLED = 1 << 4,
	TG_NOT_REASSEMBLED = 1 << 5,
	TG_NO_FLOW = 1 << 6,
	TG_NOT_FIRST = 1 << 7, /* of its direction */
	TG_NO_PAYLOAD = 1 << 8,
	TG_IPV4 = 1 << 9,
	TG_IPV6 = 1 << 10,
};

enum {
	TG_BOTH_WAYS = 1 << 0,
	TG_ON_PACKET = 1 << 1,
	TG_ON_STREAM = 1 << 2,
	TG_ONLY_STREAM = 1 << 3,
	TG_WHOLE_FLOW = 1 << 4, /* its action holds for the flow, however it matched */
	TG_SILENT = 1 << 5,
	TG_ONCE = 1 << 6, /* a match that stays in the stream's window is not reported again */
};

enum tg_threshold_type {
	TG_NO_THRESHOLD,
	TG_LIMIT,
	TG_EVERY,
	TG_BOTH,
	TG_AFTER, /* detection_filter */
};

enum tg_track {
	TG_BY_SRC,
	TG_BY_DST,
	TG_BY_PAIR,
	TG_BY_RULE,
	TG_BY_FLOW,
};

struct tg_rule {
	u16 refuses, flags;
	u8 action, proto; /* protocol 0 is any */
	u8 threshold, track;
	u8 application;			       /* that its flow has to speak, if any */
	u8 progress;			       /* at which all its buffers are ready */
	struct tg_span src, dst, sport, dport; /* sorted ranges; none means any */
	struct tg_span checks, effects;
	struct tg_span steps;	/* on the payload */
	struct tg_span clauses; /* on application buffers */
	u32 count, seconds;
	u32 gid, sid;
	u32 source; /* its place among all the rules that were read */
};

enum tg_subject {
	TG_DSIZE,
	TG_TTL,
	TG_TOS,
	TG_IP_ID,
	TG_IP_PROTO,
	TG_IP_OPTIONS,
	TG_SAME_IP,
	TG_FRAGMENT_BITS,
	TG_FRAGMENT_OFFSET,
	TG_ICMP_TYPE,
	TG_ICMP_CODE,
	TG_ICMP_ID,
	TG_ICMP_SEQ,
	TG_TCP_FLAGS,
	TG_TCP_SEQ,
	TG_TCP_ACK,
	TG_TCP_WINDOW,
	TG_CLIENT_SIZE,
	TG_SERVER_SIZE,
	TG_FLOWBIT,
	TG_FLOWINT,
	TG_FLOWINT_IS_SET,
	TG_XBIT,
};

enum tg_op {
	TG_EQUAL,
	TG_LESS,
	TG_GREATER,
	TG_BETWEEN, /* both ends excluded */
	TG_ANY_BIT,
	TG_MASKED, /* equal under a mask */
};

static inline bool tg_compare(enum tg_op op, u64 value, u64 a, u64 b)
{
	switch (op) {
	case TG_EQUAL:
		return value == a;
	case TG_LESS:
		return value < a;
	case TG_GREATER:
		return value > a;
	case TG_BETWEEN:
		return value > a && value < b;
	case TG_ANY_BIT:
		return value & a;
	case TG_MASKED:
		return (value & b) == a;
	}
	return false;
}

/* A test of one header field or of the flow's state. */
struct tg_check {
	u8 subject, op, negated;
	u8 or_next : 1, track : 7;
	u32 a, b; /* b is the upper end, the mask, or a variable's number */
};

enum tg_variable_kind {
	TG_FLOWBITS,
	TG_FLOWINTS,
	TG_XBITS,
	TG_VARIABLE_KINDS,
};

/* The kind of variable that a check tests, or TG_VARIABLE_KINDS. */
static inline enum tg_variable_kind tg_tested_kind(const struct tg_check *check)
{
	if (check->subject == TG_FLOWINT || check->subject == TG_FLOWINT_IS_SET)
		return TG_FLOWINTS;
	if (check->subject == TG_XBIT)
		return TG_XBITS;
	return check->subject == TG_FLOWBIT ? TG_FLOWBITS : TG_VARIABLE_KINDS;
}

enum tg_change {
	TG_SET,
	TG_UNSET,
	TG_TOGGLE,
	TG_ADD,
};

/* What a matching rule does to one variable. */
struct tg_effect {
	u8 kind, change, track;
	u32 variable;
	u32 value; /* for a flowint, or the seconds for which an xbit stays set */
};

enum tg_step_kind {
	TG_CONTENT,
	TG_REGEX,
	TG_IS_DATA_AT,
	TG_BYTE_TEST,
	TG_BYTE_JUMP,
	TG_BYTE_EXTRACT,
	TG_SIZE_TEST, /* bsize and urilen */
	TG_BASE64,    /* the steps after it work on what it decodes */
};

enum {
	TG_NEGATED = 1 << 0,
	TG_RELATIVE = 1 << 1,
	TG_NOCASE = 1 << 2,
	TG_BOUNDED = 1 << 3,
	TG_AT_END = 1 << 4,
	TG_LITTLE = 1 << 5,
	TG_TEXT = 1 << 6,
	TG_FROM_START = 1 << 7,
	TG_FROM_END = 1 << 8,
	TG_FINAL = 1 << 9, /* if it fails, no other choice in earlier steps can help */
	TG_FAST = 1 << 10,
	TG_ANCHORED = 1 << 11, /* it has an offset or a depth */
};

enum tg_operand {
	TG_OFFSET, /* offset or distance */
	TG_SIZE,   /* depth, within, or the bytes to read */
	TG_VALUE,  /* what byte_test compares with, or post_offset */
	TG_OPERANDS,
};

/* One payload keyword. */
struct tg_step {
	s64 operand[TG_OPERANDS];
	struct tg_span text; /* a content's bytes, in lower case if nocase; or a regex's number */
	u32 multiplier, mask;
	u16 flags;
	u8 kind, op, base, align;
	u8 variables; /* bit n: operand n is the number of a variable */
	u8 target;    /* the variable that byte_extract fills */
};

struct tg_literal {
	u32 gram; /* four of its bytes, as tg_gram() gives them */
	u16 gram_at, nocase;
	struct tg_span text, rules;
};

/* Where one buffer's literals and their filter lie in the image's sections. */
struct tg_prefilter {
	struct tg_span literals;
	struct tg_span direct; /* the rules that have no literal to wait for */
	u32 filter, buckets, shift;
};

/* A field of an application message, after its transforms. */
struct tg_buffer {
	u8 field, application, progress;
	u8 refuses; /* the direction that lacks it, if one does */
	u8 transforms[TG_MAX_TRANSFORMS];
	struct tg_prefilter prefilter;
};

/* What a rule asks of one buffer. */
struct tg_clause {
	u32 buffer;
	struct tg_span steps;
};

enum tg_section {
	TG_RULES,
	TG_RANGES,
	TG_CHECKS,
	TG_STEPS,
	TG_EFFECTS,
	TG_BYTES,
	TG_BUFFERS,
	TG_CLAUSES,
	TG_LITERALS, /* sorted by bucket */
	TG_LITERAL_RULES,
	TG_DIRECT_RULES,
	TG_PORT_EDGES, /* where a port range of some direct rule starts or ends */
	TG_FILTER,
	TG_BUCKETS,
	TG_SECTIONS,
};

struct tg_image {
	u64 magic;
	u32 size, target;
	u32 variables[TG_VARIABLE_KINDS];
	struct tg_prefilter payload; /* comes first in each of its sections */
	u32 payload_rules;	     /* the rules from this number on all have clauses */
	u32 overlap; /* the least of a stream that a segment's window holds before it */
	u16 has_trackers, has_applications;
	struct tg_span section[TG_SECTIONS]; /* byte offset and number of items */
};

#ifndef __bpf__
/* No bounds check is needed, since tg_image_valid() has checked every index. */
#define tg_item(image, name, type, index) \
	((const type *)((const u8 *)(image) + (image)->section[name].first) + (index))

#define tg_rule_at(image, id) tg_item(image, TG_RULES, struct tg_rule, id)

size_t tg_item_size(enum tg_section section);
bool tg_image_valid(const struct tg_image *image, size_t size, enum tg_target target);
#endif
