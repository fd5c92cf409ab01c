//! Reduces generated modules of 10,000 to 1,000,000 instructions, to show how our own time and
//! memory grow, and what the validator adds.
//!
//! `cargo bench --bench scaling`. Linux only, for the peak memory.

use std::error::Error;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use spirv::Op;
use spv_reduce::Reducer;
use wait_timeout::ChildExt;

const SHAPES: [&str; 3] = ["many-functions", "long-function", "deep-nesting"];
const SIZES: [usize; 3] = [10_000, 100_000, 1_000_000];
const LIMIT: Duration = Duration::from_secs(60);
/// The predicate asks for these two, which lie a third and two thirds of the way through.
const NEEDED: [Op; 2] = [Op::BitReverse, Op::BitCount];

/// Just under what SPIR-V allows. A larger module has more such nests.
const DEPTH: usize = 1000;

const MAIN: u32 = 1;
const VOID: u32 = 2;
const FUNCTION: u32 = 3;
const INT: u32 = 4;
const BOOL: u32 = 5;
const ONE: u32 = 6;

struct Generator {
    words: Vec<u32>,
    next_id: u32,
    instructions: usize,
    size: usize,
    planted: usize,
}

impl Generator {
    fn emit(&mut self, op: Op, operands: &[u32]) {
        self.words
            .push((operands.len() as u32 + 1) << 16 | op as u32);
        self.words.extend(operands);
        self.instructions += 1;
    }

    fn id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id
    }

    fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.emit(op, &[&[ty, id], operands].concat());
        id
    }

    fn arithmetic(&mut self, count: usize, mut value: u32) -> u32 {
        for op in [Op::IAdd, Op::IMul, Op::ISub]
            .into_iter()
            .cycle()
            .take(count)
        {
            value = self.value(op, INT, &[value, ONE]);
            if self.planted < NEEDED.len() && self.instructions * 3 > self.size * (self.planted + 1)
            {
                value = self.value(NEEDED[self.planted], INT, &[value]);
                self.planted += 1;
            }
        }
        value
    }

    fn function(&mut self, id: u32, body: impl FnOnce(&mut Self)) {
        let label = self.id();
        self.emit(Op::Function, &[VOID, id, 0, FUNCTION]);
        self.emit(Op::Label, &[label]);
        body(self);
        self.emit(Op::Return, &[]);
        self.emit(Op::FunctionEnd, &[]);
    }

    /// Opens a selection, and gives its merge block and the last value in its arm.
    fn open_selection(&mut self, value: u32, length: usize) -> (u32, u32) {
        let condition = self.value(Op::IEqual, BOOL, &[value, ONE]);
        let (arm, merge) = (self.id(), self.id());
        self.emit(Op::SelectionMerge, &[merge, 0]);
        self.emit(Op::BranchConditional, &[condition, arm, merge]);
        self.emit(Op::Label, &[arm]);
        (merge, self.arithmetic(length, value))
    }

    fn close_selection(&mut self, merge: u32) {
        self.emit(Op::Branch, &[merge]);
        self.emit(Op::Label, &[merge]);
    }
}

fn generate(shape: &str, size: usize) -> Vec<u32> {
    let words = vec![spirv::MAGIC_NUMBER, 0x1_0000, 0, 0, 0];
    let mut out = Generator {
        words,
        next_id: ONE,
        instructions: 0,
        size,
        planted: 0,
    };
    out.emit(Op::Capability, &[spirv::Capability::Shader as u32]);
    out.emit(Op::MemoryModel, &[0, 1]);
    out.emit(Op::EntryPoint, &[0, MAIN, u32::from_le_bytes(*b"main"), 0]);
    out.emit(Op::TypeVoid, &[VOID]);
    out.emit(Op::TypeFunction, &[FUNCTION, VOID]);
    out.emit(Op::TypeInt, &[INT, 32, 1]);
    out.emit(Op::TypeBool, &[BOOL]);
    out.emit(Op::Constant, &[INT, ONE, 1]);
    let mut callees = Vec::new();
    while shape == "many-functions" && out.instructions + callees.len() < size {
        let callee = out.id();
        out.function(callee, |out| _ = out.arithmetic(45, ONE));
        callees.push(callee);
    }
    out.function(MAIN, |out| {
        callees
            .iter()
            .for_each(|&callee| _ = out.value(Op::FunctionCall, VOID, &[callee]));
        let (mut value, mut open) = (ONE, Vec::new());
        while out.instructions + 2 * open.len() < size {
            let (merge, inner) = out.open_selection(value, 14);
            if shape == "deep-nesting" {
                open.push(merge);
                value = inner;
                if open.len() == DEPTH {
                    open.drain(..)
                        .rev()
                        .for_each(|merge| out.close_selection(merge));
                    value = ONE;
                }
            } else {
                out.close_selection(merge);
                value = out.arithmetic(30, value);
            }
        }
        open.into_iter()
            .rev()
            .for_each(|merge| out.close_selection(merge));
    });
    out.words[3] = out.next_id + 1;
    out.words
}

fn has_needed(module: &[u32]) -> bool {
    let next = |&at: &usize| Some(at + (*module.get(at)? as usize >> 16));
    let opcodes =
        || std::iter::successors(Some(5), next).map_while(|at| Some(module.get(at)? & 0xffff));
    NEEDED
        .iter()
        .all(|&needed| opcodes().any(|opcode| opcode == needed as u32))
}

/// One reduction, in a process of its own so that the peak memory is its own.
fn measure(shape: &str, size: usize) -> Result<String, Box<dyn Error>> {
    let input = generate(shape, size);
    let started = Instant::now();
    let first_test = std::sync::OnceLock::new();
    let predicate = |module: &[u32]| {
        first_test.get_or_init(|| started.elapsed());
        has_needed(module)
    };
    let reducer = Reducer::new(predicate)
        .jobs(1)
        .worker(env!("CARGO_BIN_EXE_spv-reduce"));
    let result = reducer.reduce(&input)?;
    let seconds = started.elapsed().as_secs_f64();
    // The input is validated before its test.
    let validator = result.validator_time() + first_test.get().copied().unwrap_or_default();
    let validator = validator.as_secs_f64();
    let own = seconds - validator;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    let megabytes = peak.ok_or("no peak memory")?.parse::<u64>()? / 1024;
    Ok(format!(
        "{} | {} | {own:.3} s | {megabytes} MB | {validator:.2} s",
        result.instructions(),
        result.tests()
    ))
}

fn in_child(shape: &str, size: usize) -> Result<String, Box<dyn Error>> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([shape, &size.to_string()]);
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    if child.wait_timeout(LIMIT)?.is_none() {
        child.kill()?;
        child.wait()?;
        return Ok(format!("over {} s", LIMIT.as_secs()));
    }
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(format!("{shape} at {size} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    if let [_, shape, size] = &std::env::args().collect::<Vec<_>>()[..]
        && SHAPES.contains(&shape.as_str())
    {
        print!("{}", measure(shape, size.parse()?)?);
        return Ok(());
    }
    println!("| Shape | Input | Result | Tests | Own time | Own memory | Validator |");
    println!("|---|---|---|---|---|---|---|");
    for (shape, size) in SHAPES
        .into_iter()
        .flat_map(|shape| SIZES.map(|size| (shape, size)))
    {
        // The validator takes the better part of a minute for each nest.
        if shape != "deep-nesting" || size <= 20_000 {
            println!("| {shape} | {size} | {} |", in_child(shape, size)?);
        }
    }
    Ok(())
}
