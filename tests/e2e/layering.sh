# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The check of the core's layers finds each include that it should, in a mock tree.
# types: none
# kernel: host

. tests/lib/check.sh

mkdir -p "$SOFTHCA_OUT"/{scripts,include,drivers/{core/{low,high/inner},hw/acme}}
cp scripts/{lib*.sh,lint-layers} "$SOFTHCA_OUT/scripts"
cd "$SOFTHCA_OUT"
echo 'layers := low high' >drivers/core/Kbuild
touch drivers/core/{top.h,low/low.h,high/high.h,high/inner/inner.h} drivers/hw/acme/top.h

# with FILE INCLUDE: run the check while FILE exists, with that include.
with()
{
	local status=0

	echo "#include $2" >"$1"
	scripts/lint-layers || status=$?
	rm "$1"
	return "$status"
}

admits()
{
	with drivers/core/high/a.c '"../low/low.h"'
	with drivers/core/high/inner/a.c '"../high.h"'
	with drivers/core/high/a.c '"low/low.h"'
	with drivers/core/a.c '"high/high.h"'
	with drivers/hw/acme/a.c '"top.h"'
}

rejects_upward()
{
	local name

	for name in '"../high/high.h"' '"high/high.h"' '<high/high.h>' '"../high/inner/inner.h"'; do
		refuses 'low/a.c:1: .* high is above low' with drivers/core/low/a.c "$name"
	done
	refuses 'top of drivers/core is above high' with drivers/core/high/inner/a.h '"../../top.h"'
}

rejects_outsiders()
{
	refuses 'private to the core' with drivers/hw/acme/a.c '"../../core/low/low.h"'
	refuses 'private to the core' with include/a.h '"../drivers/core/top.h"'
}

rejects_new_folder()
{
	mkdir drivers/core/new
	refuses 'new/: is not among the layers' scripts/lint-layers
}

check 'a file may include its own layer and lower ones' admits
check 'but no higher one' rejects_upward
check 'vendors and public headers may include nothing of the core' rejects_outsiders
check 'every folder is a layer' rejects_new_folder
((failures == 0))
