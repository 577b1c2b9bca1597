#!/bin/sh
# The init of the VM in test_module.py. The router is a namespace of its own, as a container would be.
set -u
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
insmod /veth.ko

namespace() {
	unshare -n sleep 1000 >/dev/null &
	while [ "$(readlink /proc/$!/ns/net)" = "$(readlink /proc/1/ns/net)" ]; do :; done
	echo $!
}
on() {
	pid=$1
	shift
	nsenter -t "$pid" -n "$@"
}
router=$(namespace) client=$(namespace) server=$(namespace)
n=1
for host in "$client" "$server"; do
	on "$router" /sbin/ip link add to$n up type veth peer eth0 netns "$host"
	on "$router" ip address add 10.$n.0.1/24 dev to$n
	on "$host" sh -c "ip link set eth0 up; ip address add 10.$n.0.2/24 dev eth0; ip route add default via 10.$n.0.1"
	n=2
done
on "$router" sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'

arrived() {
	wc -c </got
}
await() {
	until [ "$(arrived)" -ge "$1" ]; do sleep 0.05; done
}

# deliver NAME FILE TEXT: sends FILE, then TEXT once FILE has arrived, and reports the bytes that did.
port=6000
deliver() {
	port=$((port + 1))
	: >/got
	nsenter -t "$server" -n nc -l -p $port <>/silence >/got &
	receiver=$!
	until on "$server" netstat -ltn | grep -q :$port; do sleep 0.05; done
	nsenter -t "$client" -n nc 10.2.0.2 $port <>/words &
	sender=$!
	cat "$2" >/words
	await "$(wc -c <"$2")"
	printf %s "$3" >/words
	case $1 in
	*-clean) await $(($(wc -c <"$2") + ${#3})) ;;
	*) sleep 2 ;;
	esac
	echo "report $1 $(arrived)"
	kill $sender $receiver
}
probe() {
	deliver "$1-clean" /zeros A-harmless-Marker-8
	deliver "$1-late" /zeros A-harmless-Marker-7
	deliver "$1-split" /half -MARKER-7
}
mkfifo /silence /words
head -c 1500000 /dev/zero >/zeros
printf A-harmless >/half

# The kernel patches its own code when the first hook comes and the last goes, and QEMU's emulation
# can run the half-patched code. A renamed copy in the idle first namespace keeps one hook in place.
insmod /stand-in.ko rules=/kmod.image

on "$router" insmod /tollgate.ko rules=/ebpf.image
echo "report wrong-image $?"
on "$router" insmod /tollgate.ko rules=/kmod.image
probe kmod
echo "report kmod-counters $(on "$router" cat /proc/net/tollgate)"
echo "report seen-outside $(find /proc/net/ -name tollgate | wc -l)"
rmmod tollgate

nsenter -t "$router" -n /tollgate-ebpf --image /ebpf.image --interface to1 --interface to2 2>/ebpf.log &
loader=$!
until grep -q '^ready\|^error' /ebpf.log; do sleep 0.1; done
probe ebpf
kill $loader
wait $loader
tail -n 30 /ebpf.log

on "$server" nc -l -p 5000 <>/silence >/dev/null &
until on "$server" netstat -ltn | grep -q :5000; do :; done
on "$client" sh -c 'while head -c 30000 /zeros; do sleep 0.01; done | nc 10.2.0.2 5000' &
allocations() {
	grep -c 'tg_\|tollgate\|kernel_read_file\| 0xffffffff[a-f]' /proc/vmallocinfo
}
loads=0 before=$(allocations)
for _ in $(seq 100); do
	on "$router" insmod /tollgate.ko rules=/kmod.image || break
	while on "$router" grep -q '"bytes":0,' /proc/net/tollgate; do sleep 0.01; done
	rmmod tollgate || break
	loads=$((loads + 1))
done
echo "report loads $loads"
echo "report left-over $(($(allocations) - before))"
echo "report proc-files $(on "$router" find /proc/net/ -name tollgate | wc -l)"
echo "report faults $(dmesg | grep -c 'BUG\|WARNING\|Oops\|stall')"
poweroff -f
