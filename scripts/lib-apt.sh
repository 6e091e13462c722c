# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian packages of any release and architecture, unpacked and never installed.

# mirror LABEL: where this machine's apt finds that archive.
mirror()
{
	# shellcheck disable=SC2016 # apt expands it
	APT_CONFIG='' apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sort -u | grep -m 1 . ||
		die "apt knows no $1 mirror; try 'apt-get update' on Debian 12"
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
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $uri $suite main"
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
	apt-get -qq --error-on=any update >&2 || die "cannot read the package lists of $*"
}

# depends PATTERN PACKAGE...: the names of their dependencies that match.
depends()
{
	apt-cache depends "${@:2}" | awk '$1 == "Depends:" { print $2 }' | sort -u | grep -E "$1" ||
		die "apt does not know $2; try 'apt-get update' on Debian 12"
}

# with_dependencies PACKAGE...: the names of all that installing them would bring.
with_dependencies()
{
	apt-get -s --no-install-recommends install "$@" | awk '$1 == "Inst" { print $2 }'
}

# unpack_debs DIR PACKAGE...
unpack_debs()
{
	local dir=$1 deb

	shift
	mkdir -p "$dir"
	(cd "$dir" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@" >&2) ||
		die "cannot download $*; try 'apt-get update'"
	for deb in "$dir"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$dir" --keep-directory-symlink --no-same-owner
		rm "$deb"
	done
}
