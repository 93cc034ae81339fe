#!/bin/sh
# Unpacks the program's libraries for another architecture from this machine's apt sources.
# It needs no root, and leaves the machine's own packages and architectures as they are.
set -eu

case "${1-}:${2:+folder}" in
    i686:folder) architecture=i386 ;;
    aarch64:folder) architecture=arm64 ;;
    *) echo "usage: $0 i686|aarch64 FOLDER" >&2; exit 2 ;;
esac
mkdir -p "$2"
root=$(realpath "$2")
. "$(dirname "$0")/private-apt.sh"

foreign_apt() {
    private_apt -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" "$@"
}

cd "$work"
foreign_apt update
# The last names differ between Debian's releases.
foreign_apt download \
    libboinc-app-dev libdsfmt-dev libdsfmt-19937-1 libeigen3-dev libelf-dev libfmt-dev \
    liblua5.4-dev liblua5.4-0 libnlopt-dev libnlopt0 libpopt-dev libpopt0 nlohmann-json3-dev \
    opencl-c-headers zlib1g-dev zlib1g '?name("^lib(boinc|boinc-app|elf|fmt)[0-9]+(t64)?$")'
for package in ./*.deb; do
    dpkg-deb --extract "$package" "$root"
done

# Links to absolute paths would lead out of the folder.
find "$root" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$root$(readlink "$link")" "$link"
done
