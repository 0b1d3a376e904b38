#!/bin/bash
# What the make-* scripts share. It is sourced, in the folder that gets the results.
set -eu -o pipefail
umask 022

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# need PROGRAM PACKAGE
need() {
	command -v "$1" >/dev/null || die "$1 is missing: install $2"
}

# unpack TARBALL FOLDER: the sources become FOLDER/source, with nothing beside them.
unpack() {
	rm -rf "$2"
	mkdir -p "$2/source"
	tar -xzf "$1" -C "$2/source" --strip-components=1 --no-same-owner
}

# version_of heapline-VERSION.tar.gz
version_of() {
	local name=${1##*/heapline-}
	name=${name#heapline-}
	echo "${name%.tar.gz}"
}

deliver() {
	local file name
	for file; do
		name=${file##*/}
		mv -f "$file" "$name"
		sha256sum "$name" >"$name.sha256"
		echo "Made $name and $name.sha256"
	done
}
