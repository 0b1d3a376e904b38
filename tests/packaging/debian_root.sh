#!/bin/bash
# A Debian of its own in the folder $ROOT. It is sourced after common.sh, and needs root.
# HL_MIRROR names a Debian mirror.
((EUID == 0)) || fail "this needs root"

# make_root RELEASE
make_root() {
	quietly debootstrap --variant=minbase "$1" "$ROOT" ${HL_MIRROR:+"$HL_MIRROR"}
	# It reaches the package servers as this machine does.
	cp /etc/hosts "$ROOT/etc/"
	[[ ! -d /usr/local/share/ca-certificates ]] || cp -r /usr/local/share/ca-certificates "$ROOT/usr/local/share/"
	# No service may start, and nothing here need survive a crash.
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$ROOT/usr/sbin/policy-rc.d"
	echo force-unsafe-io >"$ROOT/etc/dpkg/dpkg.cfg.d/unsafe-io"
}

# The mounts are in a namespace of their own, so they end with the command. The folder becomes the namespace's root,
# since the kernel gives no user namespace to a process in a chroot.
inside() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount sh -c 'mount --bind "$0" "$0" && cd "$0" && mount -t proc proc proc && mount --rbind /dev dev &&
		mount --rbind /sys sys && pivot_root . mnt && umount --lazy /mnt && exec "$@"' "$ROOT" \
		env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive ${HL_JOBS:+"HL_JOBS=$HL_JOBS"} "$@"
}

# check_inside [TEST...]: ./bootstrap --check in the clone /root/heapline, with only those tests if any are named.
check_inside() {
	local tests="$*"
	quietly inside env ${tests:+"MAKEFLAGS=TESTS=${tests// /\\ }"} /root/heapline/bootstrap --check --enable-werror
	grep -E '^(SKIP|bootstrap: [^i]|# (TOTAL|PASS))' "$SCRATCH/log"
	grep -q '^# SKIP: *0$' "$SCRATCH/log" || fail "tests were skipped"
	pass "./bootstrap --check${tests:+, with $tests}"
}
