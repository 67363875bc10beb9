# machine.sh ROOT CHECKOUT SIDENOTE EXTRACT TEST ARGS...
# In new namespaces, this makes the folder ROOT the root of a small machine, and runs the test there.
set -eu
root=$1 checkout=$2 sidenote=$3 extract=$4 test=$5
shift 5

# The size is only a limit. It makes the free space the same on every host.
mount -n -t tmpfs -o size=100g tmpfs "$root"
cd "$root"
mkdir -p checkout etc/sidenote home/me mnt run/systemd/journald.conf.d stdb/config tmp var/lib var/log \
	usr/local/bin usr/local/lib/systemd/catalog
mount -n --rbind "$checkout" checkout
for path in /bin /sbin /lib* /dev /proc /sys /usr/*; do
	if [ -L "$path" ]; then
		cp -P "$path" ".$path"
	elif [ -d "$path" ] && [ "$path" != /usr/local ]; then
		mkdir ".$path"
		mount -n --rbind "$path" ".$path"
	fi
done
for device in dev/kmsg dev/console; do
	[ ! -e $device ] || mount -n --bind /dev/null $device
done

cp /etc/passwd /etc/group /etc/ld.so.cache etc/
echo '127.0.0.1 localhost' >etc/hosts
echo 12121212121212121212121212121212 >etc/machine-id
printf '[Journal]\nStorage=persistent\nReadKMsg=no\nAudit=\nForwardToWall=no\n' >run/systemd/journald.conf.d/test.conf
cp checkout/deploy/sidenote.catalog usr/local/lib/systemd/catalog/
touch stdb/config/id_ecdsa stdb/config/id_ecdsa.pub

cp -R checkout/test/docs/testdata/home/. home/me/
ln -s /checkout/test home/me/test
cp checkout/test/docs/testdata/bin/* usr/local/bin/
lend() { touch "usr/local/bin/$2" && mount -n --bind "$1" "usr/local/bin/$2"; }
lend "$sidenote" sidenote
lend "$test" docs.test
[ -z "$extract" ] || lend "$extract" sidenote-extract

# None of the host's variables gets in, since one could name a real webhook or receiver.
exec chroot . env -i -C /checkout/test/docs HOME=/home/me LANG=C.UTF-8 TERM=xterm NO_COLOR=1 SYSTEMD_COLORS=0 SYSTEMD_PAGER=cat \
	PATH=/usr/local/bin:/usr/bin:/bin SIDENOTE_TEST_BINARY=/usr/local/bin/sidenote docs.test "$@"
