#!/bin/bash
# What the checks of packages share. It is sourced, and moves to a new folder outside the checkout.
# HL_BUILD_DIR names a finished build other than ./build. HL_KEEP=1 keeps the new folder.
set -eu -o pipefail
export LC_ALL=C XDG_CACHE_HOME=/dev/null
unset DEBUGINFOD_URLS LD_PRELOAD LD_LIBRARY_PATH

SOURCE=$(realpath "$(dirname "$0")/../..")
BUILD=$(realpath -m "${HL_BUILD_DIR:-$SOURCE/build}")
# shellcheck disable=SC2034 # for those that source this
JOBS=$(nproc)
SCRATCH=$(mktemp -d -t heapline-packaging.XXXXXX)
cd "$SCRATCH"

remove_scratch() {
	if [[ ${HL_KEEP:-} ]]; then
		echo "Kept $SCRATCH"
	else
		rm -rf --one-file-system "$SCRATCH"
	fi
}
trap remove_scratch EXIT

fail() {
	echo "${0##*/}: FAILED: $*" >&2
	exit 1
}

pass() {
	echo "${0##*/}: ok: $*"
}

# expect WHAT ACTUAL EXPECTED
expect() {
	[[ $2 == "$3" ]] || fail "$1:"$'\n'"$(diff <(echo "$3") <(echo "$2"))"
}

# Shows a command's output only if it fails. It stays in $SCRATCH/log.
quietly() {
	"$@" >"$SCRATCH/log" 2>&1 || { tail -n 40 "$SCRATCH/log" | cut -c-200 >&2 && fail "$*"; }
}

# -Werror does not reach the linker, or libtool. That reminds of ldconfig after any install to DESTDIR.
without_warnings() {
	quietly "$@"
	! grep -E '(\.[cho]|ld|lto1|clang|libtool)[-:.0-9a-z]*: warning:' "$SCRATCH/log" |
		grep -v 'remember to run' || fail "warnings from $*"
}

need_build() {
	[[ -x $BUILD/report/heapline-report ]] || fail "there is no build in $BUILD: run ./bootstrap first"
	# shellcheck disable=SC2034 # for those that source this
	VERSION=$(sed -n 's/^VERSION = //p' "$BUILD/Makefile")
}

# fetch NAME: copies a result of the build here, and checks it against its .sha256 file.
fetch() {
	cp "$BUILD/$1" "$BUILD/$1.sha256" .
	sha256sum --quiet --check "$1.sha256"
}

# check_files FOLDER: it holds all of an installation and nothing else, documentation aside.
check_files() {
	expect "the files in $1" \
		"$(find "$1" ! -type d ! -path '*/share/doc/*' ! -path '*/share/licenses/*' ! -path '*/lintian/*' \
			! -path '*/.build-id/*' -printf '%f\n' | sed 's/\.gz$//' | sort | xargs)" \
		"_heapline _heapline-report heapline heapline heapline-formats.5 heapline-report heapline-report \
heapline-report.1 heapline.1 heapline.3 heapline.h heapline.pc libheapline.so"
}

exports_of() {
	nm --dynamic --defined-only "$1" | awk '$2 != "A" { print $3 }'
}

check_exports() {
	expect "what $1 exports" "$(exports_of "$1")" "$(exports_of "$BUILD/lib/.libs/libheapline.so")"
}

# The columns allocs, frees, peak_heap_bytes and live_heap_at_exit_bytes.
totals_of() {
	tail -n 1 "$1" | cut -d, -f6,7,8,10
}

# expect_text WHAT TEXT PATTERN
expect_text() {
	[[ $2 =~ $3 ]] || fail "$1 does not match '$3':"$'\n'"$2"
}

# main_job PREFIX: what a user does, with the heapline that PATH, the loader and pkg-config find.
main_job() (
	cd "$(mktemp -d -p "$SCRATCH")"
	expect "the launcher" "$(command -v heapline)" "$1/bin/heapline"
	expect "the report tool" "$(command -v heapline-report)" "$1/bin/heapline-report"
	expect_text "the library" "$(heapline -q --summary-only printenv LD_PRELOAD)" "^$1/lib.*/libheapline.so$"

	gcc -O2 -g -D_GNU_SOURCE -pthread -I"$SOURCE/tests/programs" -o known "$SOURCE/tests/programs/exact/known.c"
	quietly heapline -o run.csv -O output:json=true ./known
	expect "the totals" "$(totals_of run.csv)" 66,62,53056,3200
	expect_text "the report" "$(heapline-report run.csv)" \
		'10 blocks  hold \(known\.c:[0-9]+\)[[:space:]]+from reach_peak .* 3 blocks  leak_early '
	grep -q leak_late run.json || fail "the JSON that was written at exit"

	quietly env LD_PRELOAD=libheapline.so HEAPLINE_OUTPUT=preloaded.csv ./known
	expect "the totals by LD_PRELOAD" "$(totals_of preloaded.csv)" 66,62,53056,3200

	local flags
	expect "the header" "$(realpath "$(pkg-config --variable=includedir heapline)")" "$1/include"
	read -ra flags <<<"$(pkg-config --cflags --libs heapline)"
	gcc -Wall -Werror -o uses_api "$SOURCE/tests/packaging/uses_api.c" "${flags[@]}"
	expect "the API, alone" "$(./uses_api)" "not recording"
	expect "the API, preloaded" \
		"$(LD_PRELOAD=$(pkg-config --variable=preload heapline) ./uses_api 2>/dev/null)" "1000 bytes"
	quietly heapline -o api.csv ./uses_api
	expect_text "the tags" "$(heapline-report --tags api.csv)" packaged
	pass "the main job, in $1"
)

# main_job_in PREFIX [LIBDIR]: the same, for an installation that is in no search path.
main_job_in() {
	local libdir=$1/${2:-lib}
	PATH=$1/bin:$PATH LD_LIBRARY_PATH=$libdir PKG_CONFIG_PATH=$libdir/pkgconfig main_job "$1"
}
