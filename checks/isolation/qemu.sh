#!/bin/sh
# Stands for a QEMU of one's own, and leaves a trace that the guest can read.
exec qemu-system-x86_64 -smbios type=1,product=from-the-wrapper "$@"
