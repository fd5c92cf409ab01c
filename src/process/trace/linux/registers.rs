//! A thread's registers, by their DWARF numbers. All that depends on the processor is here.

use super::memory::Memory;

#[derive(Clone, Copy, PartialEq)]
pub struct Registers {
    pub pc: u64,
    pub general: [u64; 32],
}

impl Registers {
    pub fn sp(&self) -> u64 {
        self.general[Self::SP]
    }
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    pub const SP: usize = 7;

    pub fn new(r: libc::user_regs_struct) -> Self {
        let mut general = [0; 32];
        general[..8].copy_from_slice(&[r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp]);
        general[8..16].copy_from_slice(&[r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15]);
        Registers { pc: r.rip, general }
    }

    /// The caller of a function that has not yet run an instruction.
    pub fn before_call(mut self, memory: &Memory) -> Option<Self> {
        self.pc = memory.word(self.sp())?;
        self.general[Self::SP] = self.sp().wrapping_add(8);
        Some(self)
    }

    pub fn code_address(saved: u64) -> u64 {
        saved
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    pub const SP: usize = 31;
    const LINK: usize = 30;

    pub fn new(r: libc::user_regs_struct) -> Self {
        let mut general = [r.sp; 32];
        general[..Self::SP].copy_from_slice(&r.regs);
        Registers { pc: r.pc, general }
    }

    /// The caller of a function that has not yet run an instruction.
    pub fn before_call(mut self, _: &Memory) -> Option<Self> {
        self.pc = self.general[Self::LINK];
        Some(self)
    }

    /// Pointer authentication signs a return address in its top bits.
    pub fn code_address(saved: u64) -> u64 {
        saved & ((1 << 48) - 1)
    }
}
