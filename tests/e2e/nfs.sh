# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# NFS over RDMA, client and server.
# types: irdma ocrdma qedr mlx4 mlx5 iwarp rxe
# quick: no
# kernel: 6.12
# debug: qedr
# timeout: 400

. tests/lib/storage.sh

start_server()
{
	modprobe -a nfsd rpcrdma
	mkdir -p /run/{export,mount,rpcbind,rpc_pipefs}
	mount -t tmpfs tmpfs /run/export
	mount -t tmpfs tmpfs /var/lib/nfs
	mount -t rpc_pipefs rpc_pipefs /run/rpc_pipefs
	touch /var/lib/nfs/{etab,rmtab}
	mount -t nfsd nfsd /proc/fs/nfsd
	rpcbind
	exportfs -i -o rw,fsid=0,insecure,no_root_squash,no_subtree_check "${ADDR[a]}:/run/export"
	rpc.mountd
	# It tells the server that no client has state to reclaim, which spares the grace period.
	nfsdcld -p /run/rpc_pipefs
	rpc.nfsd -G 10 -L 10 --rdma=20049 4
}

# use_version VERSION PATH [OPTIONS]
use_version()
{
	check "mount version $1" \
		mount -t nfs -o "vers=$1,proto=rdma,port=20049${3-}" "${ADDR[a]}:$2" /run/mount
	check "version $1 runs over RDMA" prints 'xprt:\s*rdma' cat /proc/self/mountstats
	check_both_links "/run/mount/$1"
	check "version $1: the server holds what the client reads" cmp "/run/"{export,mount}"/$1"
	umount /run/mount
}

add_dummy a
start_server
use_version 4.2 /
[[ -z $FULL ]] || use_version 3 /run/export ,nolock
rpc.nfsd 0
