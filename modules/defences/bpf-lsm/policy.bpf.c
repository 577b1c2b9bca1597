/* Resolves the path of every file that is opened, and refuses one. */
#include <linux/bpf.h>
#include <linux/errno.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

/* The fields that are read. libbpf finds their places in the running kernel. */
#define RELOCATED __attribute__((preserve_access_index))

struct path {
	void *dentry;
} RELOCATED;

struct file {
	struct path f_path;
} RELOCATED;

struct signal_struct {
	int leader;
} RELOCATED;

struct task_struct {
	int tgid;
	struct signal_struct *signal;
} RELOCATED;

/*
 * The proof looks for the workload's process here. That process leads a session, and leaving out
 * the others keeps a workload that forks from filling the map.
 */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__type(key, int);
	__type(value, int);
} checked SEC(".maps");

static const char forbidden[] = "/run/tollgate/forbidden";

SEC("lsm/file_open")
int BPF_PROG(file_open, struct file *file, int earlier)
{
	struct task_struct *task = bpf_get_current_task_btf();
	int process = task->tgid, yes = 1;
	char path[256];

	if (earlier)
		return earlier;
	if (task->signal->leader && !bpf_map_lookup_elem(&checked, &process))
		bpf_map_update_elem(&checked, &process, &yes, BPF_ANY);
	if (bpf_d_path(&file->f_path, path, sizeof(path)) != sizeof(forbidden))
		return 0;
	return bpf_strncmp(path, sizeof(forbidden), forbidden) ? 0 : -EPERM;
}

/* The kernel loads an LSM program only if its licence is compatible with the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";
