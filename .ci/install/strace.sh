# The fault tests end processes at a chosen system call, and watch for network calls.
command -v strace > /dev/null || {
    apt-get update --quiet
    DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes strace
}
