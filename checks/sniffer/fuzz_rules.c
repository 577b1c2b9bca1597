/* libFuzzer: any bytes as a rules file. What compiles has to give a valid image that runs. */
#include "cli/cli.h"

#include <sys/mman.h>
#include <unistd.h>

static enum tg_answer no_regex(void *context, u32 id, const u8 *data, u32 len, u32 from,
			       struct tg_span *match)
{
	return TG_NO;
}

static struct tg_view no_base64(void *context, const u8 *data, u32 len)
{
	return (struct tg_view){ data, len / 2 };
}

/* The rules' own text makes a payload that holds their contents. */
static void run(const struct tg_image *image, const u8 *data, size_t size)
{
	static u8 buffer[2 * TG_MARGIN + 4096];
	static const u8 headers[40] = { 0x45, [9] = TG_TCP, [32] = 0x50 };
	struct tg_engine *engine = tg_engine_new(image, 1 << 20, 1, NULL);
	struct tg_worker *worker =
		tg_worker_new(engine, (struct tg_hooks){ .regex = no_regex, .base64 = no_base64 });

	size = min_t(size_t, size, 4000);
	memcpy(buffer + TG_MARGIN, headers, sizeof(headers));
	memcpy(buffer + TG_MARGIN + sizeof(headers), data, size);
	tg_judge(worker, buffer + TG_MARGIN, sizeof(headers) + size, 0, 1);
	tg_worker_free(worker);
	tg_engine_free(engine);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int file = memfd_create("rules", 0);
	struct tg_ruleset set = { 0 };
	char path[32], *files[] = { path, NULL };
	struct tg_input input = { files, .target = size % 3, .keep_going = size % 2 };

	if (write(file, data, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	if (tg_ruleset_load(&set, &input)) {
		struct tg_image *image = tg_ruleset_image(&set);

		if (!tg_image_valid(image, image->size, set.target))
			abort();
		run(image, data, size);
		free(image);
	}
	tg_ruleset_free(&set);
	close(file);
	return 0;
}
