#include "schedule.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fatal.h"

void schedule_open(struct schedule *schedule, const struct script *script, const char *history)
{
	size_t size = sizeof(struct history) + script->count;
	int fd = must(open(history, O_RDWR | O_CREAT, 0644), history);

	must(ftruncate(fd, size), history);
	*schedule = (struct schedule){
		.script = script,
		.history = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
		.records = allocate(script->count, sizeof(struct record)),
	};
	if (schedule->history == MAP_FAILED)
		err(1, "%s", history);
	close(fd);
	schedule->history->pass++;
}

static bool can_start(const struct schedule *schedule, uint32_t index)
{
	const struct record *record = &schedule->records[index];

	if (record->completed)
		return true;
	if (record->given_up || record->stalled)
		return false;
	return !schedule->history->blocked[index] || !record->running;
}

int64_t schedule_next(struct schedule *schedule)
{
	uint32_t count = schedule->script->count;

	for (uint32_t ahead = 0; ahead < count; ahead++) {
		uint32_t place = schedule->next + ahead;

		if (can_start(schedule, place % count)) {
			schedule->history->pass += place >= count;
			schedule->next = place % count + 1;
			return place % count;
		}
	}
	return -1;
}
