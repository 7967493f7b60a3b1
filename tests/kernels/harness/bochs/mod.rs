//! Runs code for AVX-512 on a CPU that lacks it, in the emulator bochs.
//!
//! The code starts on the real CPU. At the first instruction which that does not know, a signal handler
//! hands the thread's registers to bochs, and then each page that the code touches. When the code
//! returns or calls the driver, the registers and the changed bytes come back. So nothing but the kernel
//! is emulated, and nothing in the compiler knows of it. Only one thread at a time may run such code.

#![expect(unsafe_code, reason = "it stands in for the CPU")]

mod faults;
mod machine;

use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};
use std::{io, mem, process, ptr};

use ferrocl_abi::target::Extensions;

use self::faults::{Conversion, Detour};
use self::machine::{Machine, PAGE, Page, VECTORS, set_word, word};

/// The CPU that is emulated. It has no extension of AVX-512 unless the target does.
fn model() -> &'static str {
    let is_plain = super::backends::target().is_none_or(|it| it.extensions == Extensions::NONE);
    if is_plain { "corei7_skylake_x" } else { "corei7_icelake_u" }
}

/// The state's words. From 1 on it has 15 general registers, in the order of a signal's context.
const FAULTY_ADDRESS: usize = 16;
const EXCEPTION: usize = 17;
const RIP: usize = 19;
const CS: usize = 20;
const FLAGS: usize = 21;
const RSP: usize = 22;
const SS: usize = 23;

/// The bytes of XSAVE's layout with the registers of x87 and SSE, the set of those that are saved,
/// and the upper halves of AVX's.
const SHARED: [std::ops::Range<usize>; 3] = [0..416, 512..513, 576..832];

static MACHINE: Mutex<Option<Machine>> = Mutex::new(None);

/// Calls `work`, which may run code for AVX-512.
pub fn emulating<T>(work: impl FnOnce() -> T) -> T {
    // The emulated code uses the thread's own stack.
    let mut stack = vec![0u8; 1 << 20];
    let own = libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() };
    // SAFETY: the handler has the type that the flags say, and the stack is withdrawn before it is freed.
    unsafe {
        let (mut action, mut old): (libc::sigaction, libc::stack_t) = mem::zeroed();
        action.sa_sigaction = take_over as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        assert_eq!(libc::sigaction(libc::SIGILL, &action, ptr::null_mut()), 0);
        assert_eq!(libc::sigaltstack(&own, &mut old), 0);
        let result = work();
        libc::sigaltstack(&old, ptr::null_mut());
        result
    }
}

/// Ends the emulator, if it has started.
pub fn stop() {
    MACHINE.lock().unwrap_or_else(PoisonError::into_inner).take();
}

/// The signal comes from generated code, which holds no lock, so this may do anything.
extern "C" fn take_over(_: i32, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes a context, whose floating-point state is in XSAVE's layout.
    let (general, vectors) = unsafe {
        let context = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext;
        (&mut context.gregs, &mut *context.fpregs.cast::<[u8; 832]>())
    };
    let mut machine = MACHINE.lock().unwrap_or_else(PoisonError::into_inner);
    let started = machine.take().map_or_else(|| Machine::start(model()), Ok);
    match started.and_then(|mut it| emulate(&mut it, general, vectors).map(|()| it)) {
        Ok(it) => *machine = Some(it),
        Err(error) => {
            eprintln!("in bochs: {error}");
            process::abort();
        }
    }
}

fn emulate(machine: &mut Machine, general: &mut [i64], vectors: &mut [u8]) -> io::Result<()> {
    let special = [(RSP, libc::REG_RSP), (RIP, libc::REG_RIP), (FLAGS, libc::REG_EFL)];
    let registers = (1..16).zip(0..).chain(special).map(|(word, own)| (word, own as usize));

    refresh(machine);
    let mut state = [0; PAGE];
    registers.clone().for_each(|(word, own)| set_word(&mut state, word, general[own] as u64));
    [(CS, 24 + 3), (SS, 16 + 3)].into_iter().for_each(|(word, it)| set_word(&mut state, word, it));
    let saved = &mut state[VECTORS..];
    SHARED.into_iter().for_each(|part| saved[part.clone()].copy_from_slice(&vectors[part]));
    // The code must expect nothing of the `k` registers, or of the vector registers from 16 on.
    saved[512] = saved[512] & 7 | 0xa0;
    saved[1088..1152].fill(0xa5);
    saved[1664..2688].fill(0xa5);
    machine.set_state(state);

    while let Some(bytes) = run(machine)? {
        if let Some(conversion) = Conversion::of(&bytes) {
            let mut state = *machine.state();
            conversion.carry_out(&mut state);
            set_word(&mut state, RIP, word(machine.state(), RIP) + conversion.length as u64);
            machine.set_state(state);
            continue;
        }
        let unknown = || io::Error::other(format!("an exception at the bytes {bytes:02x?}"));
        take(machine, &Detour::of(&bytes).ok_or_else(unknown)?)?;
    }
    // SAFETY: on the right CPU, the code would have written the same.
    machine.take_changes(|address, bytes| unsafe {
        ptr::with_exposed_provenance_mut::<u8>(address as usize)
            .copy_from(bytes.as_ptr(), bytes.len());
    })?;

    let state = machine.state();
    registers.for_each(|(index, own)| general[own] = word(state, index) as i64);
    let (saved, others) = (&state[VECTORS..], vectors[512] & !7);
    SHARED.into_iter().for_each(|part| vectors[part.clone()].copy_from_slice(&saved[part]));
    vectors[512] = saved[512] & 7 | others;
    Ok(())
}

/// Runs the code, with the pages that it asks for, until it leaves for the program. If it raises an
/// exception instead, gives the bytes there.
fn run(machine: &mut Machine) -> io::Result<Option<Vec<u8>>> {
    const PAGE_FAULT: u64 = 14;
    let page_of = |address: u64| address & !(PAGE as u64 - 1);
    loop {
        machine.run()?;
        let [exception, address, at] =
            [EXCEPTION, FAULTY_ADDRESS, RIP].map(|index| word(machine.state(), index));
        if exception != PAGE_FAULT {
            let byte = |at| read(at).map(|[byte]| byte);
            return Ok(Some((at..at + 15).map_while(byte).collect()));
        }
        if address == at && is_in_program(at) {
            return Ok(None);
        }
        let stray = || io::Error::other(format!("the code at {at:#x} touches {address:#x}"));
        machine.set_page(page_of(address), read_page(page_of(address)).ok_or_else(stray)?);
    }
}

fn take(machine: &mut Machine, detour: &Detour) -> io::Result<()> {
    #[repr(align(4096))]
    struct Unused(Page);
    static UNUSED: Unused = Unused([0; PAGE]);

    let go_to = |machine: &mut Machine, address: u64| {
        let mut state = *machine.state();
        detour.swap(&mut state);
        set_word(&mut state, RIP, address);
        machine.set_state(state);
    };
    let (original, copy) = (word(machine.state(), RIP), UNUSED.0.as_ptr().addr() as u64);
    machine.set_page(copy, detour.code);
    go_to(machine, copy);
    if run(machine)?.is_none() || word(machine.state(), RIP) != copy + detour.lengths[1] {
        return Err(io::Error::other(format!("an exception at {:02x?}", &detour.code[..11])));
    }
    go_to(machine, original + detour.lengths[0]);
    Ok(())
}

/// Brings the machine's pages up to date, or drops them all.
fn refresh(machine: &mut Machine) {
    const MOST_PAGES: usize = 200;
    let read = |&address: &u64| Some((address, read_page(address)?));
    let pages = Some(&machine.resident).filter(|pages| pages.len() <= MOST_PAGES);
    match pages.and_then(|pages| pages.keys().map(read).collect::<Option<Vec<_>>>()) {
        Some(pages) => {
            pages.into_iter().for_each(|(address, page)| machine.set_page(address, page))
        }
        None => machine.forget(),
    }
}

/// A page as bochs is to have it.
fn read_page(address: u64) -> Option<Page> {
    const MARGIN: usize = Conversion::LONGEST;
    let page: Page = read(address)?;
    let [before, after] = [address - MARGIN as u64, address + PAGE as u64]
        .map(|address| read(address).unwrap_or([0; MARGIN]));
    let mut all = [&before[..], &page, &after].concat();
    faults::patch(&mut all);
    all[MARGIN..][..PAGE].try_into().ok()
}

/// Bytes of this process, if they can be read.
fn read<const N: usize>(address: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    let to = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: N };
    let from = libc::iovec { iov_base: address as *mut c_void, iov_len: N };
    // SAFETY: the system checks the source, and the array has room.
    let size = unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) };
    (size == N as isize).then_some(bytes)
}

/// Whether code comes from a file, and so is not generated.
fn is_in_program(address: u64) -> bool {
    // SAFETY: the address is only looked up, and the record is plain data.
    unsafe { libc::dladdr(address as *const c_void, &mut mem::zeroed()) != 0 }
}
