# shellcheck shell=bash
# What the scripts share. Source it; it changes to the top of the source tree.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

JOBS=$(nproc)
CACHE_DIR=${XDG_CACHE_HOME:-$HOME/.cache}/weft

step() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        die "failed: $*"
    }
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        command -v sudo >/dev/null || die "as root, run: $*"
        sudo "$@"
    fi
}

# install_packages NAME...: those of these Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        step "There is no apt-get here; assuming the equivalents of: $*"
        return
    fi
    local package missing=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) != *'ok installed'* ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return
    fi
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        die "as root, run: apt-get install ${missing[*]}"
    fi
    step "Installing ${missing[*]}"
    # One broken source fails the update, but seldom the installation.
    as_root apt-get -qq update || true
    quietly as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -y -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}"
}

# unpack_server NAME: puts a Debian package in $CACHE_DIR/NAME, unless the system has its program.
# To install it would start a service, now and at each boot.
unpack_server() (
    local folder=$CACHE_DIR/$1 libraries scratch
    if PATH=$PATH:/usr/sbin:$folder/usr/sbin command -v "$1" >/dev/null; then
        return
    fi
    command -v apt-get >/dev/null || die "the tests need $1, and there is no apt-get to fetch it"
    step "Unpacking $1 in $folder"
    as_root apt-get -qq update || true
    mapfile -t libraries < <(LC_ALL=C apt-cache depends "$1" | sed -n 's/^ *Depends: lib/lib/p')
    install_packages "${libraries[@]}"
    mkdir -p "$CACHE_DIR"
    scratch=$(mktemp -d -p "$CACHE_DIR")
    trap 'rm -rf "$scratch"' EXIT
    quietly env -C "$scratch" apt-get download "$1"
    dpkg-deb --extract "$scratch"/*.deb "$scratch/files"
    mv -T "$scratch/files" "$folder"
)

# install_build_packages [NAME...]: those that the build needs, and these.
# shellcheck disable=SC2120 # the names are optional
install_build_packages() {
    install_packages \
        autoconf automake gcc libc6-dev libtool make pkg-config protobuf-c-compiler \
        libinih-dev libjansson-dev libopenblas-dev libprotobuf-c-dev libutf8proc-dev \
        libarchive-dev libpcre2-dev \
        libkissfft-dev libsndfile1-dev libsoxr-dev \
        libgnutls28-dev libmicrohttpd-dev zlib1g-dev \
        "$@"
}

# configure_build DIR [ARGUMENT...]: configures, unless that is done and no argument has changed.
configure_build() {
    local folder=$1 configure
    shift
    if [[ ! -x configure || ! -f Makefile.in || configure.ac -nt configure ]]; then
        step "Generating configure"
        quietly autoreconf --install
    fi
    if [[ -f $folder/Makefile && $(cat "$folder/configure.arguments" 2>/dev/null) == "$*" ]]; then
        return
    fi
    step "Configuring $folder"
    if [[ -f $folder/Makefile ]]; then
        quietly make -C "$folder" clean
    fi
    mkdir -p "$folder"
    configure=$(realpath --relative-to="$folder" configure)
    quietly env -C "$folder" "$configure" "$@"
    printf '%s' "$*" >"$folder/configure.arguments"
}

# build DIR [TARGET [VARIABLE=VALUE...]]: one target, since `all` and `check` start a make of their
# own, which would race with this one for the objects of any other.
build() {
    local folder=$1
    shift
    step "Building in $folder"
    quietly make -C "$folder" -j "$JOBS" "$@"
}

# check DIR [VARIABLE=VALUE...]: builds and runs the C tests, and shows the logs of those that fail.
check() {
    local folder=$1
    shift
    # The quick start may have configured the folder before cmocka was installed.
    if ! grep -q '^CMOCKA_LIBS = .' "$folder/Makefile"; then
        quietly env -C "$folder" sh -c './config.status --recheck && ./config.status'
    fi
    build "$folder" check TESTS=
    step "Running the C tests in $folder"
    VERBOSE=1 make -s --no-print-directory -C "$folder" -j "$JOBS" check "$@"
}

create_venv() {
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv
    quietly python3 -m venv --clear "$1"
}

python_include_dir() {
    "$1" -c 'import sysconfig; print(sysconfig.get_path("include"))'
}

install_python_headers() {
    [[ -f $(python_include_dir "$1")/Python.h ]] || install_packages python3-dev
}

# PyPI's PyTorch brings gigabytes of CUDA libraries, and conda-forge's need not.
create_models_environment() {
    if command -v micromamba >/dev/null; then
        rm -rf "$1"
        quietly micromamba create -y -p "$1" -c conda-forge python=3.11 pip \
            "pytorch-cpu=$(sed -n 's/^torch==//p' scripts/requirements-models.txt)" \
            "torchvision=$(sed -n 's/^torchvision==//p' scripts/requirements-models.txt)"
    else
        create_venv "$1"
    fi
}

# update_environment NAME CREATE: makes $CACHE_DIR/NAME-env match scripts/requirements-NAME*.txt.
# One that works is updated in place, since another checkout may be using it.
update_environment() (
    local folder=$CACHE_DIR/$1-env lists=(scripts/requirements-"$1"*.txt) list flags
    mkdir -p "$CACHE_DIR"
    exec 9>"$folder.lock"
    flock 9
    if ! "$folder/bin/python" -c 'import pip' 2>/dev/null; then
        step "Creating $folder"
        "$2" "$folder"
    fi
    if cat "${lists[@]}" | cmp -s - "$folder/requirements.installed"; then
        return
    fi
    step "Installing Python packages in $folder"
    for list in "${lists[@]}"; do
        flags=()
        [[ $list != *-bare.txt ]] || flags=(--no-deps)
        quietly "$folder/bin/python" -m pip install "${flags[@]}" -r "$list"
    done
    cat "${lists[@]}" >"$folder/requirements.installed"
)
