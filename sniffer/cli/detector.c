// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The engine in user space, with Hyperscan for literals and PCRE2 for regular expressions. */
#include "../application/application.h"
#include "../application/transform.h"
#include "../core/search.h"
#include "cli.h"

#include <hs.h>
#include <sys/random.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Suricata stops at 3,500 and then lets the packet pass. Here a rule that stops fails closed. */
#define REGEX_MATCH_LIMIT 100000
#define REGEX_STACK (1u << 20)
/* Beyond this, text and padding swamp Hyperscan's first stage, and the gram filter is faster. */
#define MANY_LITERALS 500

struct thread_state {
	struct tg_detector *detector;
	tg_alert_handler *alert;
	hs_scratch_t *scratch;
	pcre2_match_data *match;
	pcre2_match_context *context;
	pcre2_jit_stack *stack;
	u8 decoded[TG_MAX_BASE64];
};

static int on_literal(unsigned int id, unsigned long long from, unsigned long long to,
		      unsigned int flags, void *context)
{
	struct tg_scan *scan = context;

	return !tg_scan_skips(scan, id) && scan->found(scan, id, to);
}

/* Guesses from four samples of eight bytes each. */
static bool is_ascii(const u8 *data, u32 len)
{
	u64 seen = 0;

	for (u32 at = 0; at + 8 <= len; at += len / 4 + 8)
		seen |= *(const tg_any64 *)(data + at);
	return !(seen & 0x8080808080808080);
}

static void scan(void *context, struct tg_scan *scan, const u8 *data, u32 len)
{
	const struct tg_prefilter *prefilter = &scan->image->payload;
	struct thread_state *state = context;
	hs_error_t status;

	if (prefilter->literals.count > MANY_LITERALS && is_ascii(data, len)) {
		tg_scan_grams(scan, prefilter, data, len);
		return;
	}
	status = hs_scan(state->detector->literals, (const char *)data, len, 0, state->scratch,
			 on_literal, scan);
	if (status != HS_SUCCESS && status != HS_SCAN_TERMINATED)
		tg_die(TG_EXIT_FAULT, "Hyperscan failed with status %d", status);
}

static enum tg_answer regex(void *context, u32 id, const u8 *data, u32 len, u32 from,
			    struct tg_span *match)
{
	struct thread_state *state = context;
	PCRE2_SIZE *found = pcre2_get_ovector_pointer(state->match);
	int status = pcre2_match(state->detector->set->regexes.items[id], data, len, from, 0,
				 state->match, state->context);

	if (status < 0)
		return status == PCRE2_ERROR_NOMATCH ? TG_NO : TG_GAVE_UP;
	*match = (struct tg_span){ found[0], found[1] - found[0] };
	return TG_YES;
}

static struct tg_view base64(void *context, const u8 *data, u32 len)
{
	return tg_decode_base64((struct tg_view){ data, len },
				((struct thread_state *)context)->decoded);
}

static void alert(void *context, const struct tg_packet *packet, const struct tg_rule *rule)
{
	const struct thread_state *state = context;

	state->alert(packet, &state->detector->set->sources.items[rule->source]);
}

static hs_database_t *compile_literals(const struct tg_image *image)
{
	u32 count = image->payload.literals.count;
	const char **texts = tg_must(calloc(count, sizeof(*texts)));
	unsigned int *flags = tg_must(calloc(count, sizeof(*flags)));
	unsigned int *ids = tg_must(calloc(count, sizeof(*ids)));
	size_t *lens = tg_must(calloc(count, sizeof(*lens)));
	hs_compile_error_t *error;
	hs_database_t *database;

	for (u32 i = 0; i < count; i++) {
		const struct tg_literal *literal =
			tg_item(image, TG_LITERALS, struct tg_literal, i);
		const u8 *text = tg_item(image, TG_BYTES, u8, literal->text.first);
		u32 zeros = tg_leading_zeros(text, literal->text.count);

		texts[i] = (const char *)text + zeros;
		lens[i] = literal->text.count - zeros;
		flags[i] = HS_FLAG_SINGLEMATCH | (literal->nocase ? HS_FLAG_CASELESS : 0);
		ids[i] = i;
	}
	if (hs_compile_lit_multi(texts, flags, ids, lens, count, HS_MODE_BLOCK, NULL, &database,
				 &error))
		tg_die(TG_EXIT_FAULT, "Hyperscan cannot compile the rules' literals: %s",
		       error->message);
	free(texts);
	free(flags);
	free(ids);
	free(lens);
	return database;
}

/* QEMU without KVM runs vector instructions far slower than plain ones. */
static bool is_emulated(void)
{
#ifdef __x86_64__
	unsigned int leaves, name[3];

	__cpuid(0x40000000, leaves, name[0], name[1], name[2]);
	return !memcmp(name, "TCGTCGTCGTCG", sizeof(name));
#else
	return false;
#endif
}

void tg_detector_reset(struct tg_detector *detector, size_t memory, u64 seed)
{
	tg_engine_free(detector->engine);
	detector->engine = tg_must(
		tg_engine_new(detector->image, memory, seed,
			      detector->image->has_applications ? &tg_application_stage : NULL));
}

void tg_detector_open(struct tg_detector *detector, const struct tg_ruleset *set, size_t memory)
{
	struct tg_image *image = tg_ruleset_image(set);
	u64 seed;

	if (getrandom(&seed, sizeof(seed), 0) != sizeof(seed))
		tg_die(TG_EXIT_FAULT, "cannot get random bytes: %m");
	*detector = (struct tg_detector){ .set = set, .image = image };
	tg_detector_reset(detector, memory, seed);
	if (set->target != TG_SNIFFER)
		return;
	if (image->payload.literals.count && !is_emulated())
		detector->literals = compile_literals(image);
	/* Where JIT is refused, PCRE2 interprets the pattern, with the same results. */
	tg_each(code, set->regexes)
		pcre2_jit_compile(*code, PCRE2_JIT_COMPLETE);
}

void tg_detector_close(struct tg_detector *detector)
{
	tg_engine_free(detector->engine);
	hs_free_database(detector->literals);
	free(detector->image);
}

struct tg_worker *tg_detector_worker(struct tg_detector *detector, tg_alert_handler *handler)
{
	struct thread_state *state = tg_must(calloc(1, sizeof(*state)));
	struct tg_hooks hooks = { .context = state,
				  .scan = detector->literals ? scan : NULL,
				  .regex = regex,
				  .base64 = base64,
				  .alert = handler ? alert : NULL };

	state->detector = detector;
	state->alert = handler;
	if (detector->literals && hs_alloc_scratch(detector->literals, &state->scratch))
		tg_must(NULL);
	state->match = tg_must(pcre2_match_data_create(1, NULL));
	state->context = tg_must(pcre2_match_context_create(NULL));
	state->stack = pcre2_jit_stack_create(REGEX_STACK / 32, REGEX_STACK, NULL);
	pcre2_jit_stack_assign(state->context, NULL, state->stack);
	pcre2_set_match_limit(state->context, REGEX_MATCH_LIMIT);
	return tg_must(tg_worker_new(detector->engine, hooks));
}

void tg_detector_retire(struct tg_worker *worker)
{
	struct thread_state *state = tg_worker_context(worker);

	hs_free_scratch(state->scratch);
	pcre2_match_data_free(state->match);
	pcre2_match_context_free(state->context);
	pcre2_jit_stack_free(state->stack);
	free(state);
	tg_worker_free(worker);
}
