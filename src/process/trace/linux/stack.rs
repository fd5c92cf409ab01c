//! Walks a stopped thread's stack by the `.eh_frame` tables, since few programs keep frame pointers.

use std::collections::{BTreeMap, HashMap};

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, EndianSlice, FrameDescriptionEntry, NativeEndian,
    RegisterRule, UnwindContext, UnwindSection,
};

use super::memory::Memory;
use super::registers::Registers;
use crate::process::{Frame, Site};

/// The runtime and a signal handler together are never this deep.
const MOST_FRAMES: usize = 64;

/// A shared `die()` or accessor has many callers, and may have a wrapper. More frames would split
/// one fault by the ways that lead to it.
const SITE_FRAMES: usize = 3;

/// Those that a report shows.
const SHOWN_FRAMES: usize = 32;

/// So many frames hold several rounds of a recursion through dozens of functions.
const RECURSION_FRAMES: usize = 512;
const LEAST_ROUNDS: usize = 3;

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

enum Step {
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

    /// The innermost few frames outside the runtime, or else the innermost of all.
    ///
    /// Each call of a function that gives up `on_purpose` is a cause of its own. The callers of one
    /// that faults count only by their functions, since compilers copy calls as they unroll loops.
    pub fn site(&mut self, on_purpose: bool) -> Site {
        let (memory, top) = (self.memory, self.top.pc);
        let mut frames = self
            .functions(MOST_FRAMES)
            .skip_while(|&pc| !is_tools_own(memory, pc));
        let first = frames.next().unwrap_or(top);
        let is_us = is_us(memory);
        let mut callers: Vec<u64> = frames
            .take_while(|&pc| is_tools_own(memory, pc) && !is_us(pc))
            .collect();
        if !on_purpose {
            (callers.iter_mut()).for_each(|pc| *pc = self.start(*pc).unwrap_or(*pc));
        }
        callers.dedup();
        callers.truncate(SITE_FRAMES - 1);
        Site::new(place(memory, first)).with("from", callers.iter().map(|&pc| place(memory, pc)))
    }

    /// From the innermost to the last of the tool's own.
    pub fn frames(&mut self) -> Vec<Frame> {
        let (memory, mut has_entered) = (self.memory, false);
        let is_us = is_us(memory);
        let inner = self.functions(SHOWN_FRAMES).take_while(|&pc| {
            let is_own = is_tools_own(memory, pc) && !is_us(pc);
            has_entered |= is_own;
            is_own || !has_entered
        });
        let frame = |(depth, pc): (usize, u64)| Frame {
            place: place(memory, pc),
            code: memory.object(pc).map(|object| {
                // A call that never returns may be the last instruction of its function.
                let address = pc.wrapping_sub(object.bias + u64::from(depth > 0));
                (object.path.to_owned(), address)
            }),
        };
        inner.enumerate().map(frame).collect()
    }

    /// A few of the functions that have filled the stack. Which instruction meets its end, and even
    /// in which function, changes from run to run.
    pub fn recursion(&mut self) -> Site {
        let memory = self.memory;
        let functions: Vec<u64> = self.functions(RECURSION_FRAMES).collect();
        let mut rounds = BTreeMap::<u64, usize>::new();
        // The innermost may belong to some call that the recursion made on its way.
        for &pc in &functions[functions.len() / 4..] {
            *rounds.entry(self.start(pc).unwrap_or(pc)).or_default() += 1;
        }
        rounds.retain(|&start, rounds| *rounds >= LEAST_ROUNDS && is_tools_own(memory, start));
        let mut places: Vec<String> = rounds.keys().map(|&start| place(memory, start)).collect();
        places.sort();
        places.truncate(SITE_FRAMES);
        let others = places.split_off(places.len().min(1));
        Site::new("stack overflow")
            .with("in", places)
            .with("and", others)
    }

    pub fn is_in_signal_handler(&mut self) -> bool {
        self.walk(MOST_FRAMES)
            .any(|frame| matches!(frame, Step::Signal))
    }

    /// The address in each frame, as far as a signal handler's.
    fn functions(&mut self, most: usize) -> impl Iterator<Item = u64> {
        self.walk(most).map_while(|frame| match frame {
            Step::Function { pc } => Some(pc),
            Step::Signal => None,
        })
    }

    /// Of the function to which a call returns at `pc`.
    fn start(&mut self, pc: u64) -> Option<u64> {
        let call = pc.wrapping_sub(1);
        Some(self.tables(call)?.function(call)?.initial_address())
    }

    fn tables(&mut self, pc: u64) -> Option<&Tables> {
        let memory = self.memory;
        let index = memory.object(pc)?.unwind_index?;
        let tables = self.tables.entry(index);
        tables
            .or_insert_with(|| Tables::read(memory, index))
            .as_ref()
    }

    /// Unwinds a frame only when the next is asked for: the tables of a large library are costly.
    fn walk(&mut self, most: usize) -> impl Iterator<Item = Step> {
        let mut frame = self.top;
        (0..most).map_while(move |depth| match depth {
            0 => Some(Step::Function { pc: frame.pc }),
            _ => self.caller(&mut frame, depth == 1),
        })
    }

    /// Turns `frame` into its caller's.
    fn caller(&mut self, frame: &mut Registers, innermost: bool) -> Option<Step> {
        let memory = self.memory;
        if innermost && !is_code(memory, frame.pc) {
            // A call through a bad pointer.
            *frame = frame.before_call(memory)?;
            return Some(Step::Function { pc: frame.pc });
        }
        // A call that never returns may be the last instruction of its function.
        let pc = frame.pc.wrapping_sub(u64::from(!innermost));
        self.tables(pc)?.caller(memory, frame, pc)
    }
}

/// We may have called the driver, but our addresses say nothing about its bug.
fn is_us(memory: &Memory) -> impl Fn(u64) -> bool {
    let ours = std::env::current_exe().unwrap_or_default();
    move |pc| (memory.object(pc)).is_some_and(|object| ours.ends_with(object.name))
}

fn place(memory: &Memory, pc: u64) -> String {
    match memory.object(pc) {
        _ if !is_code(memory, pc) => "wild jump".into(),
        Some(object) => format!("{}+{:#x}", object.name, pc.wrapping_sub(object.bias)),
        None => "generated code".into(),
    }
}

fn is_tools_own(memory: &Memory, pc: u64) -> bool {
    let runtime = |name: &str| RUNTIME.iter().any(|prefix| name.starts_with(prefix));
    is_code(memory, pc) && !memory.object(pc).is_some_and(|object| runtime(object.name))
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

    fn function(&self, pc: u64) -> Option<FrameDescriptionEntry<EndianSlice<'_, NativeEndian>>> {
        let index = EhFrameHdr::new(&self.index, NativeEndian)
            .parse(&self.bases, 8)
            .ok()?;
        let frames = EhFrame::new(&self.frames, NativeEndian);
        (index.table()?)
            .fde_for_address(&frames, &self.bases, pc, EhFrame::cie_from_offset)
            .ok()
    }

    fn caller(&self, memory: &Memory, frame: &mut Registers, pc: u64) -> Option<Step> {
        let (function, frames) = (self.function(pc)?, EhFrame::new(&self.frames, NativeEndian));
        if function.is_signal_trampoline() {
            return Some(Step::Signal);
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
        Some(Step::Function { pc: frame.pc })
    }
}
