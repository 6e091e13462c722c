# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian packages of any release and architecture, unpacked and never installed.

# shellcheck source=scripts/lib-distro.sh
. "$TOP/scripts/lib-distro.sh"

# mirror Debian|Debian-Security: where this machine's apt finds that archive, if it does.
mirror()
{
	if [[ ${SOFTHCA_MIRROR-} ]]; then
		echo "${SOFTHCA_MIRROR%/}/${1,,}"
		return
	fi
	# shellcheck disable=SC2016 # apt expands it
	APT_CONFIG='' apt-get indextargets --format '$(REPO_URI)' "Label: $1" 2>/dev/null | sort -u |
		awk -v official="http://deb.debian.org/${1,,}" 'NR == 1; END { if (!NR) print official }'
}

# use_archive ARCHITECTURE SUITE...: point apt at those, as if nothing were installed.
use_archive()
{
	local state=$CACHE/apt/$2-$1 arch=$1 suite label uri

	shift
	lock "$state.lock" "another download from $1"
	mkdir -p "$state"/{lists,archives}/partial "$state/none"
	: >"$state/status"
	for suite; do
		label=Debian
		[[ $suite != *-security ]] || label=Debian-Security
		uri=$(mirror "$label")
		echo "deb [signed-by=$DEBIAN_KEYRING] $uri $suite main"
	done >"$state/sources.list"
	cat >"$state/apt.conf" <<-EOF
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		APT::Default-Release "$1";
		APT::Sandbox::User "$(id -un)";
		Dir::Cache "$state";
		Dir::Etc::PreferencesParts "$state/none";
		Dir::Etc::SourceList "$state/sources.list";
		Dir::Etc::SourceParts "$state/none";
		Dir::State "$state";
		Dir::State::status "$state/status";
	EOF
	export APT_CONFIG=$state/apt.conf
	say "reading the package lists of Debian's $*"
	apt-get -qq --error-on=any update >&2 || die "cannot read the package lists of $*"
}

# depends PATTERN PACKAGE...: the names of their dependencies that match.
depends()
{
	apt-cache depends "${@:2}" | awk '$1 == "Depends:" { print $2 }' | sort -u | grep -E "$1" ||
		die "Debian's archive does not have $2"
}

# with_dependencies PACKAGE...: the names of all that installing them would bring.
with_dependencies()
{
	apt-get -s --no-install-recommends install "$@" | awk '$1 == "Inst" { print $2 }'
}

# unpack_debs DIR PACKAGE...
unpack_debs()
{
	local dir=$1 deb quiet=-q

	shift
	[[ ! -t 2 ]] || quiet=-q=0
	mkdir -p "$dir"
	(cd "$dir" && apt-get "$quiet" -o APT::Sandbox::User="$(id -un)" download "$@" >&2) ||
		die "cannot download $*"
	for deb in "$dir"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$dir" --keep-directory-symlink --no-same-owner
		rm "$deb"
	done
}
