//! Walks a stopped thread's stack by the `.eh_frame` tables, since few programs keep frame pointers.

use std::collections::HashMap;

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, NativeEndian, RegisterRule, UnwindContext,
    UnwindSection,
};

use super::memory::Memory;
use super::registers::Registers;

/// The runtime and a signal handler together are never this deep.
const MOST_FRAMES: usize = 64;

/// A fault in one of these is the fault of whoever called it.
const RUNTIME: [&str; 12] = [
    "libc.",
    "libc-2.",
    "libpthread.",
    "libpthread-2.",
    "libm.",
    "ld-linux",
    "ld-musl",
    "[vdso]",
    "libstdc++.",
    "libc++.",
    "libc++abi.",
    "libgcc_s.",
];

pub struct Stack<'a> {
    memory: &'a Memory,
    top: Registers,
    /// By the address of their index.
    tables: HashMap<u64, Option<Tables>>,
}

enum Frame {
    Function {
        pc: u64,
    },
    /// The kernel, which called a signal handler.
    Signal,
}

impl<'a> Stack<'a> {
    pub fn new(memory: &'a Memory, top: Registers) -> Self {
        Stack {
            memory,
            top,
            tables: HashMap::new(),
        }
    }

    /// The innermost frame outside the runtime, or else the innermost of all.
    pub fn site(&mut self) -> String {
        let memory = self.memory;
        let is_ours = |&pc: &u64| {
            let runtime = |name: &str| RUNTIME.iter().any(|prefix| name.starts_with(prefix));
            is_code(memory, pc) && !memory.object(pc).is_some_and(|object| runtime(object.name))
        };
        let top = self.top.pc;
        let mut frames = self.walk().map_while(|frame| match frame {
            Frame::Function { pc } => Some(pc),
            Frame::Signal => None,
        });
        let pc = frames.find(is_ours).unwrap_or(top);
        match memory.object(pc) {
            _ if !is_code(memory, pc) => "wild jump".into(),
            Some(object) => format!("{}+{:#x}", object.name, pc.wrapping_sub(object.bias)),
            None => "generated code".into(),
        }
    }

    pub fn is_in_signal_handler(&mut self) -> bool {
        self.walk().any(|frame| matches!(frame, Frame::Signal))
    }

    /// Unwinds a frame only when the next is asked for: the tables of a large library are costly.
    fn walk(&mut self) -> impl Iterator<Item = Frame> {
        let mut frame = self.top;
        (0..MOST_FRAMES).map_while(move |depth| match depth {
            0 => Some(Frame::Function { pc: frame.pc }),
            _ => self.caller(&mut frame, depth == 1),
        })
    }

    /// Turns `frame` into its caller's.
    fn caller(&mut self, frame: &mut Registers, innermost: bool) -> Option<Frame> {
        let memory = self.memory;
        if innermost && !is_code(memory, frame.pc) {
            // A call through a bad pointer.
            *frame = frame.before_call(memory)?;
            return Some(Frame::Function { pc: frame.pc });
        }
        // A call that never returns may be the last instruction of its function.
        let pc = frame.pc.wrapping_sub(u64::from(!innermost));
        let index = memory.object(pc)?.unwind_index?;
        let tables = self
            .tables
            .entry(index)
            .or_insert_with(|| Tables::read(memory, index));
        tables.as_ref()?.caller(memory, frame, pc)
    }
}

fn is_code(memory: &Memory, address: u64) -> bool {
    memory
        .mapping(address)
        .is_some_and(|mapping| mapping.executable)
}

struct Tables {
    index: Vec<u8>,
    frames: Vec<u8>,
    bases: BaseAddresses,
}

impl Tables {
    fn read(memory: &Memory, address: u64) -> Option<Self> {
        let index = memory.read(address, u64::MAX)?;
        let bases = BaseAddresses::default().set_eh_frame_hdr(address);
        let header = EhFrameHdr::new(&index, NativeEndian)
            .parse(&bases, 8)
            .ok()?;
        let frames = header.eh_frame_ptr().direct().ok()?;
        Some(Tables {
            frames: memory.read(frames, u64::MAX)?,
            bases: bases.set_eh_frame(frames),
            index,
        })
    }

    fn caller(&self, memory: &Memory, frame: &mut Registers, pc: u64) -> Option<Frame> {
        let index = EhFrameHdr::new(&self.index, NativeEndian)
            .parse(&self.bases, 8)
            .ok()?;
        let frames = EhFrame::new(&self.frames, NativeEndian);
        let function = (index.table()?)
            .fde_for_address(&frames, &self.bases, pc, EhFrame::cie_from_offset)
            .ok()?;
        if function.is_signal_trampoline() {
            return Some(Frame::Signal);
        }
        let mut context = UnwindContext::new();
        let row = function
            .unwind_info_for_address(&frames, &self.bases, &mut context, pc)
            .ok()?;
        let value = |register: gimli::Register| frame.general.get(usize::from(register.0)).copied();
        let CfaRule::RegisterAndOffset { register, offset } = *row.cfa() else {
            return None;
        };
        let base = value(register)?.wrapping_add_signed(offset);

        let mut caller = *frame;
        caller.general[Registers::SP] = base;
        for (register, rule) in row.registers() {
            if let Some(saved) = caller.general.get_mut(usize::from(register.0)) {
                *saved = match *rule {
                    RegisterRule::SameValue => continue,
                    RegisterRule::Offset(offset) => {
                        memory.word(base.wrapping_add_signed(offset))?
                    }
                    RegisterRule::Register(other) => value(other)?,
                    _ => 0,
                };
            }
        }
        let link = usize::from(function.cie().return_address_register().0);
        caller.pc = Registers::code_address(*caller.general.get(link)?);
        *frame = caller;
        Some(Frame::Function { pc: frame.pc })
    }
}
