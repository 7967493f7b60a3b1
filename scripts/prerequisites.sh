# Functions that install what is missing. Scripts source this from the root of the repository.

TARGET=${CARGO_TARGET_DIR:-$PWD/target}
PEERS=${FERROCL_PEERS:-$TARGET/peers}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs a package, given its names for apt, dnf and pacman.
install_package() {
    if command -v apt-get >/dev/null; then
        [ -n "${apt_is_fresh:-}" ] || as_root apt-get update -qq
        apt_is_fresh=1
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$1"
    elif command -v dnf >/dev/null; then
        as_root dnf install -y "$2"
    elif command -v pacman >/dev/null; then
        as_root pacman -S --noconfirm --needed "$3"
    else
        echo "Please install what Debian calls $1, and try again." >&2
        return 1
    fi
}

has_library() {
    PATH=$PATH:/sbin ldconfig -p | grep -qF "$1 "
}

need_loader() {
    has_library libOpenCL.so.1 || install_package ocl-icd-libopencl1 ocl-icd ocl-icd
}

# The headers, and the loader under the name that a linker looks for.
need_headers() {
    [ -e /usr/include/CL/cl.h ] || install_package opencl-c-headers opencl-headers opencl-headers
    [ "$(cc -print-file-name=libOpenCL.so)" != libOpenCL.so ] ||
        install_package ocl-icd-opencl-dev ocl-icd-devel ocl-icd
}

# What the tests of other languages' bindings compile with.
need_bindings() {
    need_program c++ g++ gcc-c++ gcc
    [ -e /usr/include/CL/opencl.hpp ] ||
        install_package opencl-clhpp-headers opencl-headers opencl-clhpp
    need_program fpc fp-compiler fpc fpc
    [ -n "$(find /usr/lib* -path '*/fpc/*' -name cl.ppu -print -quit)" ] ||
        install_package fp-units-gfx fpc fpc
}

# What makes the SPIR-V modules of the tests.
need_spirv_tools() {
    need_program clang-15 clang-15 clang15 clang15
    need_program llvm-spirv-15
    need_program spirv-as spirv-tools
}

# Another vendor's platform, for the tests of living beside one. It is named in $POCL_ICD_FILE, and
# is not registered with the system.
need_pocl() {
    export POCL_ICD_FILE="${POCL_ICD_FILE:-/etc/OpenCL/vendors/pocl.icd}"
    if [ -e "$POCL_ICD_FILE" ]; then
        return
    elif command -v apt-get >/dev/null; then
        # Debian has the library in one package, and its registration in another.
        has_library libpocl.so.2 || install_package libpocl2
        POCL_ICD_FILE=$TARGET/pocl.icd
        mkdir -p "$TARGET"
        echo libpocl.so.2 >"$POCL_ICD_FILE"
    else
        need_peer pocl
        POCL_ICD_FILE=$PEERS/pocl/etc/OpenCL/vendors/pocl.icd
    fi
}

# `pocl` or `intel`, in a folder of that name under $PEERS.
need_peer() {
    [ ! -d "$PEERS/$1/etc/OpenCL/vendors" ] || return 0
    case $1 in
    pocl) need_conda_package "$PEERS/$1" pocl-cpu=7.1 ;;
    intel) need_conda_package "$PEERS/$1" intel-opencl-rt ;;
    esac
}

# Makes a folder that holds a package of conda-forge.
need_conda_package() {
    if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "$2 comes from conda-forge. Please install micromamba, mamba or conda." >&2
        return 1
    fi
    "$conda" create --yes --quiet --prefix "$1" --override-channels -c conda-forge "$2"
}

# A program, and its package if that has another name.
need_program() {
    command -v "$1" >/dev/null || install_package "${2:-$1}" "${3:-${2:-$1}}" "${4:-${2:-$1}}"
}

# Puts a Python first on the path that has the packages of requirements.txt, or of another such file.
need_python() {
    venv=$TARGET/venv list=${1:-requirements.txt}
    if ! cmp -s "$list" "$venv/${list##*/}"; then
        python3 -c 'import ensurepip' 2>/dev/null || install_package python3-venv python3 python
        python3 -m venv "$venv"
        "$venv/bin/pip" install --quiet --requirement "$list"
        cp "$list" "$venv"
    fi
    PATH=$venv/bin:$PATH
}
