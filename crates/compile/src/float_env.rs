//! Gives kernels and the compiler IEEE's default floating-point environment, whatever the host's
//! thread has chosen: round to nearest, subnormals kept, no traps.

#![expect(unsafe_code)]

/// Holds the default environment on this thread, and puts the earlier one back when dropped,
/// exception flags included.
pub(crate) struct DefaultFloatEnv(register::State);

impl DefaultFloatEnv {
    pub(crate) fn enter() -> DefaultFloatEnv {
        let saved = register::read();
        if !register::is_default(saved) {
            register::write(register::DEFAULT);
        }
        DefaultFloatEnv(saved)
    }
}

impl Drop for DefaultFloatEnv {
    fn drop(&mut self) {
        // Writing the register is slow enough to show in the cost of a small launch.
        if register::read() != self.0 {
            register::write(self.0);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    /// MXCSR.
    pub(super) type State = u32;
    pub(super) const DEFAULT: State = 0x1f80;
    const EXCEPTION_FLAGS: State = 0x3f;

    pub(super) fn is_default(state: State) -> bool {
        state & !EXCEPTION_FLAGS == DEFAULT
    }

    pub(super) fn read() -> State {
        let mut state = 0;
        // SAFETY: the instruction writes four bytes, to `state`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut state, options(nostack)) };
        state
    }

    pub(super) fn write(state: State) {
        // SAFETY: `state` is the default or was read from this register, so no reserved bit is set.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const state, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    /// FPCR and FPSR.
    pub(super) type State = (u64, u64);
    pub(super) const DEFAULT: State = (0, 0);

    pub(super) fn is_default(state: State) -> bool {
        state.0 == DEFAULT.0
    }

    pub(super) fn read() -> State {
        let (control, status);
        // SAFETY: reading these registers has no effect.
        unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status) };
        (control, status)
    }

    pub(super) fn write((control, status): State) {
        // SAFETY: the values are the defaults or were read from these registers.
        unsafe { asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) control, in(reg) status) };
    }
}
