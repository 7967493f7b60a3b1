# Functions that install what is missing. Scripts source this from the root of the repository.

TARGET=${CARGO_TARGET_DIR:-$PWD/target}

# Installs a package, given its names for apt, dnf and pacman.
install_package() {
    sudo=sudo
    [ "$(id -u)" != 0 ] || sudo=
    if command -v apt-get >/dev/null; then
        [ -n "${apt_is_fresh:-}" ] || $sudo apt-get update -qq
        apt_is_fresh=1
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$1"
    elif command -v dnf >/dev/null; then
        $sudo dnf install -y "$2"
    elif command -v pacman >/dev/null; then
        $sudo pacman -S --noconfirm --needed "$3"
    else
        echo "Please install what Debian calls $1, and try again." >&2
        return 1
    fi
}

need_loader() {
    PATH=$PATH:/sbin ldconfig -p | grep -q 'libOpenCL\.so\.1 ' ||
        install_package ocl-icd-libopencl1 ocl-icd ocl-icd
}

# The headers, and the loader under the name that a linker looks for.
need_headers() {
    [ -e /usr/include/CL/cl.h ] || install_package opencl-c-headers opencl-headers opencl-headers
    [ "$(cc -print-file-name=libOpenCL.so)" != libOpenCL.so ] ||
        install_package ocl-icd-opencl-dev ocl-icd-devel ocl-icd
}

# Another vendor's platform, for the tests of living beside one.
need_pocl() {
    [ -e "${POCL_ICD_FILE:-/etc/OpenCL/vendors/pocl.icd}" ] ||
        install_package pocl-opencl-icd pocl pocl
}

# A program whose package has its name.
need_program() {
    command -v "$1" >/dev/null || install_package "$1" "$1" "$1"
}

# Puts a Python that has the packages of requirements.txt first on the path.
need_python() {
    venv=$TARGET/venv
    if ! cmp -s requirements.txt "$venv/requirements.txt"; then
        python3 -c 'import ensurepip' 2>/dev/null || install_package python3-venv python3 python
        python3 -m venv "$venv"
        "$venv/bin/pip" install --quiet --requirement requirements.txt
        cp requirements.txt "$venv"
    fi
    PATH=$venv/bin:$PATH
}
