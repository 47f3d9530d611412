# shellcheck shell=bash
# What the checks of packaging share. It moves to a scratch folder, with a host's project in host/.

root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'if (($? == 0)); then rm -rf "$scratch"; else echo "See $scratch" >&2; fi' EXIT
cd "$scratch" || exit
cp -r "$root/tests/package/host" .
cp "$root"/examples/{classify.*,custom_ops.*,classifier.*} host

# Runs a command that should give the example's answer.
classifies() {
  local answer
  answer=$("$@")
  [[ $answer == $'top right\nbottom left' ]] || {
    echo "$* printed: $answer" >&2
    exit 1
  }
  echo "Passed: $*"
}
