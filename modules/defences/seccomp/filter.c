/* tollgate-filter SYSCALL...: prints a seccomp filter that fails these system calls with EPERM. */
#include <errno.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int error = filter ? 0 : -ENOMEM;

	for (int i = 1; i < argc && !error; i++) {
		int call = seccomp_syscall_resolve_name(argv[i]);

		if (call == __NR_SCMP_ERROR) {
			fprintf(stderr, "there is no system call named '%s'\n", argv[i]);
			return 1;
		}
		error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), call, 0);
	}
	if (!error)
		error = seccomp_export_bpf(filter, STDOUT_FILENO);
	if (error)
		fprintf(stderr, "libseccomp: %s\n", strerror(-error));
	return error != 0;
}
