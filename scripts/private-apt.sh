# Defines private_apt: apt-get with lists of its own, in the folder $work, which goes on exit. It
# needs no root, and leaves the machine's packages as they are.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/archives/partial"
touch "$work/status"
# The machine's hooks would act on its own caches.
printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$work/no-hooks"

private_apt() {
    apt-get -qq -c "$work/no-hooks" \
        -o Dir::State::Lists="$work/lists" -o Dir::State::status="$work/status" \
        -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none "$@"
}
